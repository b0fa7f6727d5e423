"""Per scheme: how to sample and what the pivot is."""
