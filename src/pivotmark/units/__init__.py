"""Text to units (tokens, letters, words, sentences), with their places and their scale."""
