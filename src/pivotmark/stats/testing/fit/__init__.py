"""Goodness-of-fit tests: are the p = 1 - pivot uniform? (He et al. 2025, arXiv 2510.03944)."""
