"""The bars of the plot of evidence along a text."""

from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from pivotmark.arrays import Floats, Ints

MOST_BARS = 60
# A bar is never one token's value: those would teach a reader which words the key favours.
FEWEST_TOKENS_PER_BAR = 16
_CHANCE = 3.0  # standard deviations, which about one bar of unmarked text in 700 rises above
_SMALLEST_SCALE = 6.0  # so that the noise in unmarked text does not fill the plot
_LOGISTIC_DEVIATION = np.pi / np.sqrt(3)


class Bar(NamedTuple):
    """Fractions of the plot: `left` and `width` of the text's length, `height` from -1 to 1."""

    left: float
    width: float
    height: float
    marked: bool  # whether its middle lies in a passage


class Plot(NamedTuple):
    bars: list[Bar]
    chance: float  # the height that a bar of unmarked text seldom passes

    def rectangles(self, zero: float, reach: float) -> Markup:
        """As SVG, tallest last. The baseline and a full bar's height are in per cent."""
        drawn = []
        for left, width, height, marked in sorted(self.bars, key=itemgetter(2)):
            kind = ("up" if height > 0 else "down") + " marked" * marked
            wide, tall = max(100 * width - 0.15, 0.6), round(reach * abs(height), 1)
            drawn.append(
                f'<rect class="{kind}" x="{min(100 * left, 100 - wide):.2f}%" width="{wide:.2f}%" '
                f'y="{zero - tall * (height > 0):.1f}%" height="{tall}%"/>'
            )
        return Markup("\n".join(drawn))


def plot(offsets: Ints, pivots: Floats, length: int, edges: Sequence[int] = ()) -> Plot | None:
    """How far each run of pivots lies above chance, in standard deviations.

    `edges` are each passage's start and end. Runs break there, so that a short passage is not lost
    in a long text's wide bars.
    """
    if len(offsets) < 2 * FEWEST_TOKENS_PER_BAR:
        return None
    firsts = _firsts(len(offsets), np.searchsorted(offsets, sorted(edges)).tolist())
    inside = np.clip(pivots, 1e-12, 1 - 1e-12)
    sums = np.add.reduceat(np.log(inside / (1 - inside)), firsts)
    deviations = sums / np.sqrt(np.diff(firsts, append=len(offsets))) / _LOGISTIC_DEVIATION
    scale = max(_SMALLEST_SCALE, float(deviations.max()))
    sides = np.append(offsets[firsts], offsets[-1] + 1) / length
    lefts, widths = sides[:-1], sides[1:] - sides[:-1]
    middles = (lefts + widths / 2) * length
    begun, ended = (np.searchsorted(sorted(edges[n::2]), middles, "right") for n in (0, 1))
    columns = lefts, widths, np.maximum(deviations / scale, -1), begun > ended
    return Plot(list(map(Bar, *(column.tolist() for column in columns))), _CHANCE / scale)


def _firsts(count: int, breaks: list[int]) -> list[int]:
    """Where each run starts, among `count` pivots."""
    kept = [0]
    for place in breaks:
        if kept[-1] + FEWEST_TOKENS_PER_BAR <= place <= count - FEWEST_TOKENS_PER_BAR:
            kept.append(place)
    usual = max(FEWEST_TOKENS_PER_BAR, count / MOST_BARS)
    firsts = []
    for first, last in pairwise([*kept, count]):
        runs = max(1, int((last - first) / usual + 1e-9))
        firsts += [first + run * (last - first) // runs for run in range(runs)]
    return firsts
