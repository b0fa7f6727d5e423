"""Choosing a draft with a high score, while each keeps the same chance over keys.

Simply keeping the highest would favour the odd one out, since like drafts have like scores and
compete for the same keys. So each draft gets a handicap that evens the chances out. The key's own
scores are one row among many that made-up keys give, and all rows are treated alike: whatever
share of all rows a draft wins is its chance in that one.
"""

import numpy as np

from pivotmark.arrays import Floats

_ROWS, _ROUNDS = 1024, 500
_SOFTNESS = 0.08  # of the scores' spread: closer scores than this are near ties
_EVEN_ENOUGH = 1e-3


def fair_chances(vectors: Floats, field: Floats, rng: np.random.Generator) -> Floats:
    """Each draft's chance to be kept, given the feature vectors whose scores they have."""
    count, apart = len(vectors), vectors - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(apart @ apart.T)
    if (spread := np.sqrt(variances.clip(0).mean())) < 1e-4:  # they differ by rounding alone
        return np.full(count, 1 / count)
    scores = rng.standard_normal((_ROWS, count)) @ (axes * np.sqrt(variances.clip(0))).T
    scores[0] = apart @ field
    odds = np.exp((scores - scores.max(axis=1, keepdims=True)) / (_SOFTNESS * spread))
    handicaps = np.ones(count)
    for _ in range(_ROUNDS):  # Sinkhorn's
        shares = handicaps * (1 / (odds @ handicaps) @ odds) * count / _ROWS
        if abs(shares - 1).max() < _EVEN_ENOUGH:
            break
        handicaps /= shares
    return odds[0] * handicaps / (odds[0] @ handicaps)
