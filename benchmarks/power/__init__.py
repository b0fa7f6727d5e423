"""How much of a mark is found, and what marking costs the text."""
