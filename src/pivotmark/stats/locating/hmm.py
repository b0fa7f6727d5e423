"""A hidden Markov model of one document: each token is unmarked, or lies in a marked passage.

A passage has one of eight strengths, and starts and ends more readily at some tokens than others.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pivotmark.arrays import Bytes, Floats
from pivotmark.jit import interpretable, kernel, reducing_kernel

STRENGTHS = 8
LARGEST_LOG_RATIO = 20.0
_RESCALE = 32  # so many of the largest ratios cannot overflow


class Track(NamedTuple):
    """Token t's likelihood ratio at strength k is table[rows[t], k] + trust[k] * assisted[t]."""

    table: Floats
    trust: Floats
    rows: Bytes
    assisted: NDArray[np.float32]  # empty without an assistant
    entries: Bytes  # per token, an index into `enter`
    exits: Bytes
    enter: Floats  # the chance that the mark starts
    leave: Floats


@interpretable
@kernel
def strength_likelihoods(track: Track) -> Floats:
    """ln ratio if the document has one strength: in its passages (row 0), or throughout (row 1)."""
    table, trust, rows, assisted, entries, exits, enters, leaves = track
    unmarked, marked, whole = np.ones(STRENGTHS), np.zeros(STRENGTHS), np.ones(STRENGTHS)
    logs = np.zeros((2, STRENGTHS))
    for t in range(len(rows)):
        enter, leave = enters[entries[t]] if t else 0.5, leaves[exits[t]]
        row, extra = rows[t], assisted[t] if len(assisted) else 0.0
        for k in range(STRENGTHS):
            ratio = table[row, k] + trust[k] * extra
            flow = enter * unmarked[k] - leave * marked[k]
            unmarked[k] -= flow
            marked[k] = ratio * (marked[k] + flow)
            whole[k] *= ratio
        if (t + 1) % _RESCALE == 0 or t + 1 == len(rows):
            for k in range(STRENGTHS):
                total = unmarked[k] + marked[k]
                logs[0, k] += math.log(total)
                logs[1, k] += math.log(whole[k])
                unmarked[k], marked[k], whole[k] = unmarked[k] / total, marked[k] / total, 1.0
    return logs


@interpretable
@reducing_kernel
def forward(track: Track, prior: Floats, gains: Floats) -> float:
    """The last token's odds of being marked. The first token is marked with chance 1/2.

    `gains[t]` becomes the factor by which token t multiplies the unmarked state's probability.
    With the other states held as odds against that one, the backward pass needs nothing more.
    """
    table, trust, rows, assisted, entries, exits, enters, leaves = track
    odds, total = np.zeros(len(prior)), 0.0
    for t in range(len(rows)):
        enter, leave = enters[entries[t]] if t else 0.5, leaves[exits[t]]
        row, extra = rows[t], assisted[t] if len(assisted) else 0.0
        gains[t] = gain = 1 - enter + leave * total
        scale, total = 1 / gain, 0.0
        for k in range(len(prior)):
            arriving = (1 - leave) * odds[k] + enter * prior[k]
            odds[k] = (table[row, k] + trust[k] * extra) * arriving * scale
            total += odds[k]
    return total


@interpretable
@reducing_kernel
def posterior(track: Track, prior: Floats, chances: Floats) -> None:
    """Fill `chances` with each token's chance of being marked. `prior` is over the strengths."""
    table, trust, rows, assisted, entries, exits, enters, leaves = track
    unmarked = 1 / (1 + forward(track, prior, chances))
    odds = np.ones(len(prior))
    for t in range(len(rows) - 1, -1, -1):
        enter, leave = enters[entries[t]], leaves[exits[t]]
        row, extra, fresh = rows[t], assisted[t] if len(assisted) else 0.0, 0.0
        for k in range(len(prior)):
            odds[k] *= table[row, k] + trust[k] * extra
            fresh += prior[k] * odds[k]
        gain = 1 - enter + enter * fresh
        scale = 1 / gain
        for k in range(len(prior)):
            odds[k] = (leave + (1 - leave) * odds[k]) * scale
        chances[t], unmarked = 1 - unmarked, unmarked * (gain / chances[t])
