"""Bytes to documents, with what could not be read."""
