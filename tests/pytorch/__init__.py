"""The tests that need PyTorch. scripts/test-torch runs them."""
