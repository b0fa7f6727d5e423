"""Per format: from a secret, a context and a token to numbers."""
