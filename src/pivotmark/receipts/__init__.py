"""Signed results (docs/formats.md)."""
