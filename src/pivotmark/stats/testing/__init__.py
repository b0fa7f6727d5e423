"""Tests: from evidence to one p-value for each document."""
