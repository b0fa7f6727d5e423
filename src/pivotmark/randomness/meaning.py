"""The numbers of the mark on meaning, version 1: a Gaussian field (docs/formats.md).

The key gives a standard normal weight to each of a fixed set of features. Over keys, the weighted
sums for any feature vectors are jointly normal, and their covariances are the vectors' products.
"""

import hashlib
from functools import cache
from typing import Any

import numpy as np
from scipy.special import ndtri

from pivotmark.arrays import Floats

DIMENSIONS, _PROJECTIONS = 384, 1024
# A feature is the product of projections i, i + a and i + b. All these gaps differ.
_SHIFTS = tuple((1 + 3 * n, 101 + 38 * n) for n in range(8))
FEATURES = _PROJECTIONS * len(_SHIFTS)
MOST_PIVOTS = 1024  # of one document; each has a normal of its own, after the features'

_DOMAIN = b"pivotmark meaning 1"


def field(secret: bytes) -> Floats:
    """The key's standard normals."""
    stream = hashlib.shake_256(_DOMAIN + secret).digest(4 * (FEATURES + MOST_PIVOTS))
    return ndtri((np.frombuffer(stream, "<u4") + 0.5) / 2**32)


def features(directions: Any) -> Any:
    """[n, FEATURES] for n unit vectors. Two rows' product is close to `likeness`."""
    once = directions @ _signs()
    twice = np.concatenate([once, once], axis=1)
    once *= FEATURES**-0.5
    found = np.empty((len(once), len(_SHIFTS), _PROJECTIONS), np.float32)
    for index, (a, b) in enumerate(_SHIFTS):
        np.multiply(once, twice[:, a : a + _PROJECTIONS], out=found[:, index])
        found[:, index] *= twice[:, b : b + _PROJECTIONS]
    return found.reshape(len(once), FEATURES)


def likeness(one: Any, other: Any) -> Floats:
    """The cubes of the cosines. The cube keeps a shared topic from counting for much."""
    cosines = (one @ other.T).astype(np.float64)
    return cosines * cosines * cosines


@cache
def _signs() -> Any:
    stream = hashlib.shake_256(_DOMAIN + b" signs").digest(DIMENSIONS * _PROJECTIONS // 8)
    bits = np.unpackbits(np.frombuffer(stream, np.uint8)).reshape(DIMENSIONS, _PROJECTIONS)
    return bits.astype(np.float32) * 2 - 1
