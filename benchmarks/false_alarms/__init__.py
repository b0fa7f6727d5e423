"""How often an answer is wrong, against the rate that it states."""
