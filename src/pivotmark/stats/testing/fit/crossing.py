"""The chance that one of n sorted uniforms falls to a boundary: U_(i) <= b_i for some i.

At the last such i, exactly i points lie below b_i and the others clear the rest of the boundary.
So the chance is a sum of binomial terms, kept in logs, each times a chance of clearing, which
is never tiny. Arrays are indexed by i - 1.
"""

import math

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.jit import kernel
from pivotmark.stats.testing.fit.ordered import log_factorials


def log_crossing(log_boundary: Floats, factors: Floats) -> float:
    """ln of the sum over i of P(exactly i points lie below b_i) times `factors`."""
    n = len(log_boundary)
    i = np.flatnonzero((log_boundary > -np.inf) & (factors > 0)) + 1
    factorials, log_b = log_factorials(n), log_boundary[i - 1]
    terms = factorials[n] - factorials[i] - factorials[n - i] + i * log_b
    terms += (n - i) * np.log(-np.expm1(log_b))
    largest = terms.max()
    return largest + math.log(np.exp(terms - largest) @ factors[i - 1])


@kernel
def clearing(boundary: Floats, factorials: Floats) -> Floats:
    """The exact chance of no later crossing, in n^2 / 2 steps: one minus each later last one."""
    n = len(boundary)
    log_above = np.log1p(-boundary)
    clear = np.ones(n)
    for i in range(n - 2, -1, -1):
        if boundary[i] == 0:
            continue
        rest = n - 1 - i
        shared = factorials[rest] - rest * log_above[i]
        for j in range(i + 1, n):
            between, after = j - i, n - 1 - j
            term = shared - factorials[between] - factorials[after] + after * log_above[j]
            term += between * math.log(max(boundary[j] - boundary[i], 0.0))
            if term > -40:
                clear[i] -= math.exp(term) * clear[j]
    return clear


def clearing_tangent(boundary: Floats) -> Floats:
    """The chance of clearing each tangent: exact for a line, an upper bound if b is convex.

    All of m sorted uniforms lie above the line j x / m with chance 1 - x (Daniels' theorem).
    """
    rest = np.arange(len(boundary))[::-1]
    return np.maximum(1 - rest * np.diff(boundary, append=1) / (1 - boundary), 0)
