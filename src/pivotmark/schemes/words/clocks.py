"""A race among clocks that last from step to step.

The key gives each stem in each context a clock that rings at E = -ln u, which is Exp(1). It runs
at the total probability of the candidates that write it. An exponential has no memory, so what is
left of a clock that has not rung is Exp(1) again, and every race has the model's own law.

The same holds after moving a clock on by any amount that the past decides, if one that rings on
the way is never used again. So clocks may share the cell that keeps their time, and the memory
stays fixed however long the answer grows.
"""

import math
from collections import deque

import numpy as np

from pivotmark.arrays import Bools, Floats, Ints
from pivotmark.jit import kernel
from pivotmark.wrapping import high_32, splitmix

NO_STEM = -1  # of a candidate that starts no word

_CELLS = 1 << 18
_UNDOABLE = 128  # races
_ROUND_UP = 1 + 2.0**-20  # more than float32 rounds down


class Clocks:
    """How far each clock has run in one answer."""

    def __init__(self) -> None:
        self._spent = np.zeros(_CELLS, np.float32)
        self._undo: deque[tuple[int, np.ndarray, np.ndarray]] = deque(maxlen=_UNDOABLE)

    def race(self, seeds: Ints, stems: Ints, rates: Floats, free: float, position: int) -> Bools:
        """The candidates of the clock that rings first. Those with none share `free`, an Exp(1)."""
        won, cells, before = _race(self._spent, seeds[:, 0], stems, rates, free)
        self._undo.append((position, cells, before))
        return won

    def copy(self) -> "Clocks":
        twin = Clocks()
        twin._spent, twin._undo = self._spent.copy(), self._undo.copy()
        return twin

    def roll_back(self, position: int) -> None:
        """Undo the races from `position` on. Any too old for that have only moved clocks on."""
        while self._undo and self._undo[-1][0] >= position:
            _, cells, before = self._undo.pop()
            self._spent[cells] = before


@kernel
def _grouped(seeds: Ints, stems: Ints) -> tuple[Ints, Ints]:
    """Each candidate's clock as an index, with 0 for none, and each clock's 64 random bits."""
    mask = 15
    while mask < 2 * len(stems):
        mask = 2 * mask + 1
    slots, groups = np.zeros(mask + 1, np.int32), np.zeros(len(stems), np.int64)
    clocks, count = np.empty(len(stems) + 1, np.int64), 1
    for candidate in range(len(stems)):
        if stems[candidate] != NO_STEM:
            clock = splitmix(seeds[candidate], stems[candidate])
            slot = clock & mask
            while slots[slot] and clocks[slots[slot]] != clock:
                slot = (slot + 1) & mask
            if not slots[slot]:
                slots[slot], clocks[count] = count, clock
                count += 1
            groups[candidate] = slots[slot]
    return groups, clocks[:count]


@kernel
def _race(
    spent: np.ndarray, seeds: Ints, stems: Ints, weights: Floats, free: float
) -> tuple[Bools, np.ndarray, np.ndarray]:
    groups, clocks = _grouped(seeds, stems)
    count = len(clocks)
    left, rates = np.full(count, free), np.zeros(count)
    cells, before = np.empty(count - 1, np.int32), np.empty(count - 1, np.float32)
    for group in range(1, count):
        cells[group - 1] = clocks[group] & (len(spent) - 1)  # bits that u does not use
        before[group - 1] = spent[cells[group - 1]]
        left[group] = -math.log((high_32(clocks[group]) + 0.5) / 2**32) - before[group - 1]
    for candidate in range(len(groups)):
        if left[groups[candidate]] <= 0:  # it has rung
            groups[candidate] = 0
        rates[groups[candidate]] += weights[candidate]

    winner, time = 0, math.inf
    for group in range(count):
        if rates[group] > 0 and left[group] < time * rates[group]:
            winner, time = group, left[group] / rates[group]
    for group in range(1, count):
        reached = (before[group - 1] + rates[group] * time) * _ROUND_UP
        if rates[group] > 0 and reached > spent[cells[group - 1]]:
            spent[cells[group - 1]] = reached
    won = np.empty(len(groups), np.bool_)
    for candidate in range(len(groups)):
        won[candidate] = groups[candidate] == winner
    return won, cells, before
