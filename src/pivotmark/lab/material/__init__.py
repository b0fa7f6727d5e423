"""What experiments are run on: simulated pivots, stored pivots, and a model's text."""
