"""The reading pipeline: documents in, results out."""
