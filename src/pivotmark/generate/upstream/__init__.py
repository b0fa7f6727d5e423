"""Marked answers from a model that another program serves over HTTP."""
