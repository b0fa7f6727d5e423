"""Marked pivots drawn straight from their exact laws, without sampling any token."""

import numpy as np

from pivotmark.arrays import Floats

Shape = int | tuple[int, ...]


def gumbel(rng: np.random.Generator, shape: Shape, delta: float, vocabulary: int) -> Floats:
    """One token has probability 1 - delta, and the others share the rest equally."""
    emitted = np.where(rng.random(shape) < delta, delta / (vocabulary - 1), 1 - delta)
    return rng.random(shape) ** emitted


def inverse(rng: np.random.Generator, shape: Shape, delta: float, vocabulary: int) -> Floats:
    """The same next-token law under the inverse transform."""
    light = delta / (vocabulary - 1)
    quantile, heavy_rank = rng.random(shape), rng.integers(vocabulary, size=shape)
    past_heavy = np.maximum((quantile - (1 - delta)) // light + 1, heavy_rank)
    rank = np.minimum(np.minimum(quantile // light, past_heavy), vocabulary - 1)
    return (1 - np.abs(quantile - rng.beta(rank + 1, vocabulary - rank))) ** 2


def lively(rng: np.random.Generator, shape: Shape) -> Floats:
    """Gumbel-max as for a base model at temperature 1: 30% certain steps, else 2 to 128 choices."""
    return rng.random(shape) ** (1 / rng.choice([1, 1, 1, 2, 4, 8, 16, 32, 64, 128], shape))
