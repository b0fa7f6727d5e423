"""Two published localizers, for comparison. Neither holds a level, so their spans need a test."""

import math
from itertools import pairwise

import numpy as np

from pivotmark.arrays import Bools, Floats, Ints
from pivotmark.jit import kernel

# A stretch is flagged where its mean of -ln(1 - y), which is 1 in unmarked text, exceeds this.
_THRESHOLD = 1.5

_SHIFTS = 30
_SHORTEST_EXPERT = 32

_SHORTEST_INTERVAL = 50
_LEVELS = 64  # the two-sample distance is taken at so many quantiles
_BLOCK, _DRAWS, _RARE = 10, 99, 4


@kernel
def _forecasts(scores: Floats) -> Floats:
    """Predict each score from those before it, by one sleeping expert per dyadic interval."""
    n = len(scores)
    levels = max(int(math.log2(n / _SHORTEST_EXPERT)), 0) + 1
    means, weights, forecasts = np.ones(levels), np.ones(levels), np.empty(n)
    for t in range(n):
        for level in range(levels):
            if t % (_SHORTEST_EXPERT << level) == 0:
                means[level], weights[level] = scores[t - 1] if t else 1.0, 1.0
        awake = weights.sum()
        forecast = 0.0
        for level in range(levels):
            error = scores[t] - means[level]
            forecast += weights[level] * means[level]
            weights[level] = max(weights[level] * math.exp(-0.5 * error * error), 1e-300)
            means[level] += error / (t % (_SHORTEST_EXPERT << level) + 1)
        forecasts[t] = forecast / awake
        weights *= awake / weights.sum()
    return forecasts


def aol(scores: Floats) -> Bools:
    """Adaptive online locator (Zhao, Liao, Wang and Li 2024, arXiv 2410.03600)."""
    smooth = np.zeros(len(scores))
    for shift in np.arange(_SHIFTS) * len(scores) // _SHIFTS:
        turned = np.roll(scores, -shift)
        smooth += np.roll(_forecasts(turned) + _forecasts(turned[::-1].copy())[::-1], shift)
    return smooth / (2 * _SHIFTS) > _THRESHOLD


@kernel
def _best_split(levels: Ints) -> tuple[int, int]:
    """The largest k (l - k) times the Kolmogorov distance of the two sides, and its split k."""
    length = len(levels)
    everywhere = np.bincount(levels, minlength=_LEVELS).cumsum()
    gaps = np.zeros(_LEVELS, np.int64)
    best = split = 0
    for k in range(1, length):
        widest = 0
        for level in range(_LEVELS):
            gaps[level] += length * (levels[k - 1] <= level) - everywhere[level]
            widest = max(widest, abs(gaps[level]))
        if widest > best:
            best, split = widest, k
    return best, split


def _significant_split(levels: Ints, random: np.random.Generator) -> int | None:
    """The best split, if a block bootstrap gives it a p-value of 0.05 or less."""
    observed, split = _best_split(levels)
    exceeded = 0
    for _ in range(_DRAWS):
        starts = random.integers(len(levels) - _BLOCK + 1, size=(-(-len(levels) // _BLOCK), 1))
        resampled = levels[(starts + np.arange(_BLOCK)).ravel()[: len(levels)]]
        exceeded += _best_split(resampled)[0] >= observed
        if exceeded > _RARE:
            return None
    return split


def seedbs(scores: Floats) -> Bools:
    """Seeded binary segmentation (Li, Li and Zhang 2024, arXiv 2410.20670)."""
    n = len(scores)
    levels = np.minimum(np.exp(-scores) * _LEVELS, _LEVELS - 1).astype(np.int64)
    random = np.random.default_rng(0)
    cuts = np.zeros(n + 1, np.bool_)
    for depth in range(math.floor(2 * math.log2(n / _SHORTEST_INTERVAL)), -1, -1):
        length = round(n / 2 ** (depth / 2))
        for start in np.linspace(0, n - length, 2 * math.ceil(n / length) - 1).astype(int):
            if not cuts[start + 1 : start + length].any():
                split = _significant_split(levels[start : start + length], random)
                if split:
                    cuts[start + split] = True
    cuts[[0, n]] = True
    flagged = np.zeros(n, np.bool_)
    for start, end in pairwise(np.flatnonzero(cuts)):
        flagged[start:end] = scores[start:end].mean() > _THRESHOLD
    return flagged
