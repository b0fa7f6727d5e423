"""Which tokens of a large vocabulary enter a race.

The vocabulary is cut into parts by the logits alone. An ordinary draw picks a part, and the race
is run within it, so each token keeps exactly its probability.
"""

import math
from typing import Any

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.jit import kernel, portable

_MOST = 512  # tokens in a part
# The likeliest part holds the tokens within the widest of these gaps of the top logit that fits.
_GAPS = (16.0, 12.0, 10.0, 8.5, 7.0, 5.5, 4.0, 2.0)


@portable
def _floor(logits: Any, likeliest: int) -> Any:
    floor = logits[:1].copy()  # in the logits' own precision, so that the count vectorises
    for gap in _GAPS:
        floor[0], count = logits[likeliest] - gap, np.int32(0)
        for token in range(len(logits)):
            count = np.int32(count + (logits[token] >= floor[0]))
        if count <= _MOST:
            return floor[0]
    floor[0] = math.inf
    return floor[0]


@kernel
def field(logits: Any, likeliest: int, drawn: int) -> tuple[Ints, Floats]:
    """The part that holds the token `drawn`, and its tokens' weights.

    That is the likeliest tokens, or else the other tokens in one run of ids.
    """
    floor, tokens, count = _floor(logits, likeliest), np.empty(_MOST, np.int64), 0
    if logits[drawn] >= floor:
        for token in range(len(logits)):
            if logits[token] >= floor:
                tokens[count] = token
                count += 1
    else:
        first = drawn - drawn % _MOST
        for token in range(first, min(first + _MOST, len(logits))):
            if -math.inf < logits[token] < floor:
                tokens[count] = token
                count += 1
    weights = np.empty(count)
    for index in range(count):
        weights[index] = math.exp(np.float64(logits[tokens[index]]) - logits[drawn])
    return tokens[:count], weights
