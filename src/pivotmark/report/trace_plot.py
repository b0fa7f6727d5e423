"""The bars of the plot of evidence along a text."""

from typing import NamedTuple

import numpy as np

from pivotmark.arrays import Floats, Ints

MOST_BARS = 60
# A bar is never one token's value: those would teach a reader which words the key favours.
FEWEST_TOKENS_PER_BAR = 16
# A full bar is at least 1,000 to 1, so that noise in unmarked text does not fill the plot.
_SMALLEST_SCALE = np.log(1000)


class Bar(NamedTuple):
    """Fractions of the plot: `left` and `width` of the text's length, `height` from -1 to 1."""

    left: float
    width: float
    height: float


def bars(offsets: Ints, log_ratios: Floats, length: int) -> list[Bar]:
    """Sum the tokens' log likelihood ratios over runs of equally many scored tokens."""
    count = min(MOST_BARS, len(offsets) // FEWEST_TOKENS_PER_BAR)
    if count < 2:
        return []
    firsts = np.arange(count) * len(offsets) // count
    sums = np.add.reduceat(log_ratios, firsts)
    heights = np.clip(sums / max(_SMALLEST_SCALE, sums.max()), -1, 1)
    edges = np.append(offsets[firsts], offsets[-1] + 1) / length
    return [Bar(*row) for row in np.column_stack([edges[:-1], np.diff(edges), heights]).tolist()]
