"""A draw among the few tokens that an engine has left."""

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.generate.sequence import MarkedSequence


def sample_among(sequence: MarkedSequence, tokens: Ints, logits: Floats, size: int) -> int:
    """One of `tokens`, of a vocabulary of `size`, by their logits after every sampler."""
    row = np.full(size, -np.inf, np.float32)
    row[tokens] = logits
    return sequence.sample(row)
