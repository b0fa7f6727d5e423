"""Experiments on the library's own schemes and tests."""
