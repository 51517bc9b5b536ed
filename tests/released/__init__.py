"""What version 0.1.0 offered. Programs depend on all of it, so these tests gain cases and never lose one."""
