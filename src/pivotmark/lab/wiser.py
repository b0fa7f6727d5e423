"""WISER (arXiv 2509.21160), a published locator to compare with."""

import math

import numpy as np
from scipy.special import gammaincinv

from pivotmark.arrays import Bools, Floats

_LEVEL = 0.05


def wiser(scores: Floats) -> Bools:
    """Flag marked tokens from their -ln(1 - y): find strong blocks, then move each run's ends."""
    n = len(scores)
    block = round(65 * math.sqrt(n / 500))  # 65 in the paper's table for 500 tokens
    starts = np.arange(0, n, block)
    lengths = np.diff(starts, append=n)
    strong = np.add.reduceat(scores, starts) > gammaincinv(
        lengths, (1 - _LEVEL) ** (1 / len(starts))
    )
    edges = np.flatnonzero(np.diff(strong, prepend=False, append=False))
    runs = np.minimum(edges * block, n).reshape(-1, 2)
    flagged, margin = np.zeros(n, bool), block + int(0.1 * n**0.6)
    widened = np.clip(runs + np.array([-margin, margin]), 0, n)
    if len(runs):
        gain = np.concatenate([scores[start:end] for start, end in widened]).mean() - 1
        walk = np.concatenate([[0], np.cumsum(scores - 1 - gain / 2)])
        for (start, end), (first, last) in zip(runs, widened, strict=True):
            left = first + walk[first : min(start + block, end) + 1].argmin()
            earliest = max(end - block, left)
            flagged[left : earliest + walk[earliest : last + 1].argmax()] = True
    return flagged
