"""A small model's opinion of each token, turned into stronger evidence."""
