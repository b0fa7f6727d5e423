"""Likelihood ratios of a pivot, marked against unmarked, as look-up tables.

Each table is constant on bins read off the float bits of 1 - pivot, eight to an octave. So a token
costs no logarithm, and a table's null mean is exactly 1 however well or badly it fits.
"""

import math
from functools import cache

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.jit import portable
from pivotmark.stats.marked import MarkedLaw

# Mean surprisal of the emitted tokens, in nats.
COLD_CHAT, CHAT, LIVELY = 0.25, 1.0, 3.0

_BINS = 8 * 24
_SHIFT = 49  # leaves the exponent and three bits of the mantissa
_FIRST = int(np.float64(1).view(np.int64) >> _SHIFT) - _BINS

EDGES: Floats = ((_FIRST + np.arange(_BINS + 1)) << _SHIFT).view(np.float64)
EDGES[0] = 0
WIDTHS: Floats = np.diff(EDGES)

_STEP = math.log(2) / 2
_SURPRISALS = 12 * np.exp(-_STEP * np.arange(18))


@portable
def bin_of(pivot: float) -> int:
    """The table row of one pivot in [0, 1]."""
    return min(max(int(np.float64(1.0 - pivot).view(np.int64) >> _SHIFT) - _FIRST, 0), _BINS - 1)


def bins_of(pivots: Floats) -> Ints:
    """`bin_of` for an array."""
    return np.clip(((1.0 - pivots).view(np.int64) >> _SHIFT) - _FIRST, 0, _BINS - 1)


@cache
def _masses(marked: MarkedLaw) -> Floats:
    """The chance of each bin (columns) at each surprisal (rows)."""
    return np.maximum(np.diff([marked.cdf(EDGES, math.exp(-s)) for s in _SURPRISALS]), 0)


def ratio_table(marked: MarkedLaw, surprisal: float, intact: float = 1.0) -> Floats:
    """The ratio per bin for text of this mean surprisal, `intact` of whose pivots are marked.

    A token's surprisal is taken to be gamma with shape sqrt(mean) / 2, which fits chat answers
    and base models alike.

    >>> from pivotmark.stats.marked import GUMBEL
    >>> round(float(ratio_table(GUMBEL, CHAT) @ WIDTHS), 12)
    1.0
    """
    shape = math.sqrt(surprisal) / 2
    scaled = _SURPRISALS * shape / surprisal
    weights = intact * _STEP * scaled**shape * np.exp(-scaled) / math.gamma(shape)
    masses = weights @ _masses(marked) + (1 - weights.sum()) * WIDTHS
    return masses / masses.sum() / WIDTHS
