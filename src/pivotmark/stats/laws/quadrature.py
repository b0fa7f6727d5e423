"""Nodes on (0, 1) for integrals of a score."""

import numpy as np
from numpy.polynomial import legendre

from pivotmark.arrays import Floats
from pivotmark.stats.laws.scores import ScoreFunction
from pivotmark.stats.laws.tails import SMALLEST_P

_ORDER = 12
_MOST_PANELS = 20_000


def nodes_for(score: ScoreFunction, octaves: int = 44) -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes and weights, from y = 2^-octaves up to 1.

    Panels shrink towards both ends, and are halved around the score's jumps and kinks.
    """
    near_end = 2.0 ** -np.r_[np.arange(2.5, 12, 0.5), np.arange(12, 44)]
    near_zero = 2.0 ** -np.arange(44, octaves + 1, 2)
    edges = np.unique(np.r_[near_zero, near_end, np.linspace(0.25, 0.75, 7), 1 - near_end, 1])
    gauss, weights = legendre.leggauss(_ORDER)
    # Lobatto's rule is the check: it includes a panel's ends, so no jump can hide there.
    polynomial = legendre.Legendre.basis(_ORDER)
    lobatto = np.r_[-1, polynomial.deriv().roots(), 1]
    check = 2 / (_ORDER * (_ORDER + 1) * polynomial(lobatto) ** 2)

    def spread(points: Floats) -> Floats:
        placed = edges[:-1, None] + np.diff(edges)[:, None] * (points + 1) / 2
        return np.minimum(placed, 1 - SMALLEST_P)

    while len(edges) < _MOST_PANELS:
        errors = np.abs(score(spread(gauss)) @ weights - score(spread(lobatto)) @ check)
        rough = (errors * np.diff(edges) > 1e-12) & (np.diff(edges) > 1e-14)
        if not rough.any():
            break
        edges = np.union1d(edges, (edges[:-1] + edges[1:])[rough] / 2)
    return spread(gauss).ravel(), np.outer(np.diff(edges) / 2, weights).ravel()
