"""The HTTP service: requests in, results out."""
