"""The mark inside another engine's sampler, where a request for each token would cost too much."""
