"""icesift inside other libraries, tested against the real ones."""
