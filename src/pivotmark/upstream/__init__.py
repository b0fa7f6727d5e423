"""Talking to a model's server. Nothing here knows a key."""
