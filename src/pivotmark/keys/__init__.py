"""The key file, and engines' own settings in and out."""
