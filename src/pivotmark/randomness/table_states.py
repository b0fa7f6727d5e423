"""Which steps of a long document are scored when a table gives them only so many states.

Steps in one state have the same layer values. If each state counted only once, a long document
would use them all up, and a marked passage after that would count for nothing. But the null law
is that of the whole table, so states that are used about equally often cancel out: a sum with
m[s] steps in state s has, over tables, the variance of sum((m[s] - mean(m))**2) independent steps.

So a state counts again on two conditions, in neither of which the key has a part. It is not among
the most recent, which keeps a passage's steps distinct. And that sum stays at most the number of
steps, which keeps the variance of the whole within what independent steps would have.
"""

import numpy as np

from pivotmark.arrays import Bools, Ints
from pivotmark.jit import kernel

_FEWEST_RECENT = 4096
_STATES_PER_RECENT = 16  # so a passage loses at most a sixteenth of its steps to the text before it


def recent_steps(state_count: int) -> int:
    """Within so many scored steps, no state comes twice."""
    return max(state_count // _STATES_PER_RECENT, _FEWEST_RECENT)


@kernel
def evenly_used(states: Ints, state_count: int, recent: int) -> Bools:
    """Which of one document's steps to score."""
    uses, last_use = np.zeros(state_count, np.int32), np.zeros(state_count, np.int32)
    kept = np.zeros(len(states), np.bool_)
    count = pairs = np.int64(0)  # of scored steps, and of pairs of them that share a state
    for step in range(len(states)):
        state = states[step]
        used = np.int64(uses[state])
        # The condition on the sum, with its square multiplied out.
        even = 2 * (pairs + used) * state_count <= (count + 1) ** 2
        if not used or (even and count - last_use[state] >= recent):
            count, pairs = count + 1, pairs + used
            uses[state], last_use[state], kept[step] = used + 1, count, True
    return kept
