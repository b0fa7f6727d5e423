"""How fast a sum test learns, in the worst case (Li et al. 2025, arXiv 2404.01245).

`delta` says that no token has a probability above 1 - delta. `share` is the part of the pivots
that are marked: 1 before any edits.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import logsumexp

from pivotmark.arrays import Floats
from pivotmark.errors import PivotmarkError, unknown_name
from pivotmark.stats.laws import scores
from pivotmark.stats.laws.quadrature import nodes_for
from pivotmark.stats.laws.saddlepoint import TabulatedLaw
from pivotmark.stats.laws.scores import ScoreFunction, least_favourable
from pivotmark.stats.testing.registry import parse

__all__ = ["efficiency", "least_favourable", "tokens_needed"]

_MOST_TOKENS = 10**10


def _marked_log_density(y: Floats, delta: float, share: float, inverse: bool = False) -> Floats:
    with np.errstate(divide="ignore"):
        if inverse:
            marked = np.log(scores.inverse_density(y, delta))
        else:
            marked = scores.gumbel_log_density(y, delta)
        return np.logaddexp(np.log1p(-share), math.log(share) + marked)


def _function(score: str | ScoreFunction, delta: float, share: float) -> tuple[ScoreFunction, bool]:
    """The score, and whether it is one of the inverse transform's."""
    if callable(score):
        return np.vectorize(score, otypes=[float]), False
    if score == "best":
        return partial(_marked_log_density, delta=delta, share=share), False
    if str(score).partition(":")[0] not in scores.NAMED:
        raise unknown_name("score", str(score), [*scores.NAMED, "best"])
    name, params = parse(score)
    if name.startswith("optimal"):
        params.setdefault("delta", delta)
    return partial(scores.NAMED[name], **params), name in ("neg_d", "optimal_inverse")


def _laws(
    score: str | ScoreFunction, deltas: Sequence[float], share: float, octaves: int
) -> tuple[Floats, Floats, Floats]:
    """The score at quadrature nodes, its null weights, and its marked log weights per delta."""
    if not 0 < share <= 1:
        raise PivotmarkError(f"share must be above 0 and at most 1, not {share}")
    if not deltas:
        raise PivotmarkError("give at least one delta")
    for delta in deltas:
        least_favourable(delta)
    function, inverse = _function(score, min(deltas), share)

    def roughness(y: Floats) -> Floats:
        return function(y) + sum(inverse * scores.inverse_density(y, delta) for delta in deltas)

    with np.errstate(invalid="ignore"):
        y, null = nodes_for(roughness, octaves)
    values = function(y)
    if not np.isfinite(values).all():
        raise PivotmarkError("the score must be finite for every pivot between 0 and 1")
    marked = [_marked_log_density(y, delta, share, inverse) for delta in deltas]
    return values, null, np.log(null) + marked


def efficiency(
    score: str | ScoreFunction, delta: float | Sequence[float], share: float = 1.0
) -> float:
    """The rate R, in nats per token, at which the chance of a miss falls like exp(-nR).

    `score` is a sum test's name, "best" for the most that any test can reach, or a
    non-decreasing function of a Gumbel-max pivot. Several deltas stand for equally large
    classes of tokens. The optimal scores are matched to the least delta unless they name one.

    >>> round(efficiency("ars", delta=0.1), 4)
    0.0265
    """
    values, null, marked = _laws(score, np.ravel(delta).tolist(), share, octaves=1000)
    centred = values - null @ values
    if centred[np.isfinite(marked).any(axis=0)].min() > -1e-12 and np.ptp(values) > 0:
        return math.inf  # every marked token scores above the null mean

    def exponent(theta: float) -> float:
        return logsumexp(marked - theta * centred, axis=1).mean()

    high = 1.0
    while high < 1e12 and exponent(2 * high) < exponent(high):
        high *= 2
    least = minimize_scalar(exponent, bounds=(0, 2 * high), options={"xatol": 1e-12})
    return max(-float(least.fun), 0.0)


def tokens_needed(
    score: str | ScoreFunction,
    delta: float,
    share: float = 1.0,
    *,
    power: float = 0.9,
    alpha: float = 1e-4,
) -> int:
    """How many scored tokens a sum test needs to have `power` at level `alpha`.

    Both tails are saddlepoint approximations, which are good to a token or two.

    >>> tokens_needed("log", delta=0.5)
    59
    """
    if not 0 < alpha < power < 1:
        raise PivotmarkError(f"need 0 < alpha < power < 1, but alpha is {alpha} and power {power}")
    values, null, marked = _laws(score, [delta], share, octaves=44)
    null_law, miss_law = TabulatedLaw(values, null), TabulatedLaw(-values, np.exp(marked[0]))

    def enough(n: int) -> bool:
        bounds = np.array([0, n])

        def excess(mean: float) -> float:
            return null_law.log_tail(np.array([n * mean]), bounds)[0] - math.log(alpha)

        if excess(values.max()) > 0:
            return False
        critical = n * brentq(excess, values.min() - 1, values.max())
        return miss_law.log_tail(np.array([-critical]), bounds)[0] <= math.log1p(-power)

    too_few, sufficient = 0, 1
    while not enough(sufficient):
        if sufficient > _MOST_TOKENS:
            raise PivotmarkError(f"this score needs more than {_MOST_TOKENS:,} tokens")
        too_few, sufficient = sufficient, 2 * sufficient
    while sufficient - too_few > 1:
        middle = (too_few + sufficient) // 2
        too_few, sufficient = (too_few, middle) if enough(middle) else (middle, sufficient)
    return sufficient
