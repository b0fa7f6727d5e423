"""What each scheme's pivot looks like in marked text.

These laws only steer power. Every p-value rests on the null law and holds however poor the fit.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from pivotmark.arrays import Floats


@dataclass(frozen=True, slots=True, eq=False)
class MarkedLaw:
    """`cdf(p, q)` is P(1 - pivot <= p) at a marked step whose token had probability q.

    A certain token (q = 1) carries no mark, so `cdf(p, 1)` is p. Laws compare by identity, and
    tables derived from one can be cached on it.
    """

    name: str
    cdf: Callable[[Floats, float], Floats]


def _gumbel_cdf(p: Floats, q: float) -> Floats:
    with np.errstate(divide="ignore"):
        return -np.expm1(np.log1p(-p) / q)


def _inverse_cdf(p: Floats, q: float) -> Floats:
    # The distance is triangular; heavy rivals widen it from q to about sqrt(q), or blur it away.
    distance = p / (1 + np.sqrt(1 - p))
    near = np.minimum(distance / math.sqrt(q), 1)
    return 0.95 * near * (2 - near) + 0.05 * p


def _coupling_cdf(p: Floats, q: float) -> Floats:
    # p is uniform below the mass of the token's own half: q and a random part of the rest.
    masses = q + (1 - q) * np.array([0.1, 0.3, 0.5, 0.7, 0.9])
    return np.minimum(p[..., None] / masses, 1).mean(axis=-1)


GUMBEL = MarkedLaw("gumbel", _gumbel_cdf)
INVERSE = MarkedLaw("inverse", _inverse_cdf)
COUPLING = MarkedLaw("coupling", _coupling_cdf)


@cache
def shifted_normal(shift: float, tokens: int) -> MarkedLaw:
    """A normal score is raised by a choice among drafts of so many tokens, unless they agree."""
    from scipy.special import ndtr, ndtri

    return MarkedLaw("normal", lambda p, q: ndtr(ndtri(p) + shift * math.sqrt(1 - q**tokens)))


@cache
def green_list(rate: float, bias: float) -> MarkedLaw:
    """A share `rate` of the tokens is green and has `bias` added to its logits."""
    lively_rate = rate / (rate + (1 - rate) * math.exp(-bias))

    def cdf(p: Floats, q: float) -> Floats:
        return np.interp(p, [0, rate, 1], [0, rate + (lively_rate - rate) * (1 - q), 1])

    return MarkedLaw("greenlist", cdf)


@cache
def reweighted(alpha: float) -> MarkedLaw:
    """The first `alpha` of a keyed order's mass moves to its last `alpha`."""

    def cdf(p: Floats, q: float) -> Floats:
        # Among many small tokens the rank's density is a step; among few it is a slope.
        step = 0.9 * (1 - q) ** 3
        slope = min(1 - q, 1 - step) * 4 * alpha * (1 - alpha)
        return p + step * np.minimum(np.minimum(p, 1 - p), alpha) + slope * p * (1 - p)

    return MarkedLaw("reweight", cdf)


@cache
def tournament(layers: int) -> MarkedLaw:
    """A near-normal layer total, shifted by the token's surprisal until the layers run out."""
    largest_shift = 0.45 * math.sqrt(layers)

    def cdf(p: Floats, q: float) -> Floats:
        from scipy.special import ndtr, ndtri

        return ndtr(ndtri(p) + largest_shift * math.tanh(math.sqrt(-math.log(q)) / largest_shift))

    return MarkedLaw("synthid", cdf)


def key_weights(share_b: float) -> tuple[float, float]:
    """How two keys split one pivot; flatter than their shares, which speculation shifts."""
    a, b = math.sqrt(1 - share_b), math.sqrt(share_b)
    return a / (a + b), b / (a + b)


@cache
def two_keys(share_b: float) -> MarkedLaw:
    """Gumbel-max under one of two keys; p is the null CDF of min(p_a / w_a, p_b / w_b)."""
    w_a, w_b = key_weights(share_b)

    def cdf(p: Floats, q: float) -> Floats:
        least = 2 * p / (1 + np.sqrt(np.maximum(1 - 4 * w_a * w_b * p, 0)))
        p_a, p_b = np.minimum(w_a * least, 1), np.minimum(w_b * least, 1)
        under_a = p_b + (1 - p_b) * _gumbel_cdf(p_a, q)
        under_b = p_a + (1 - p_a) * _gumbel_cdf(p_b, q)
        return w_a * under_a + w_b * under_b

    return MarkedLaw("two keys", cdf)
