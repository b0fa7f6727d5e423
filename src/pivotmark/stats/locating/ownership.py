"""Which of several marks best explains each stretch of a text."""

from typing import Any

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.jit import kernel


@kernel
def owners(gains: Any, penalties: Floats) -> Ints:
    """The path through `gains` [cell, mark] with the largest total, by Viterbi's algorithm.

    A change of mark on entering a cell costs its penalty. A gain of -inf bars a mark from a
    cell, and a cell that bars them all has the owner -1.
    """
    cells, marks = gains.shape
    totals = np.zeros(marks)
    leaders, changed = np.empty(cells, np.int64), np.empty((cells, marks), np.bool_)
    for cell in range(cells):
        leader = -1
        for mark in range(marks):
            # Totals are held relative to the leader's.
            changed[cell, mark] = totals[mark] < -penalties[cell]
            totals[mark] = max(totals[mark], -penalties[cell]) + gains[cell, mark]
            if totals[mark] > (totals[leader] if leader >= 0 else -np.inf):
                leader = mark
        leaders[cell], top = leader, totals[leader]
        for mark in range(marks):
            totals[mark] = totals[mark] - top if leader >= 0 else 0.0
    for cell in range(cells - 1, 0, -1):
        owner = leaders[cell]
        if owner >= 0 and leaders[cell - 1] >= 0 and not changed[cell, owner]:
            leaders[cell - 1] = owner
    return leaders
