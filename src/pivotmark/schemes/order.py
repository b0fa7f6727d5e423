"""A keyed order of the vocabulary that is never built: tokens stand by their own uniforms.

So a verifier learns a token's place in constant time, and the order is uniformly random for an
alphabet of any size.
"""

import math

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.jit import kernel
from pivotmark.randomness.steps import PerStep
from pivotmark.schemes.scheme import Step

_LIGHT = 5e-4  # the most that the tokens left out at first can weigh, beside the likeliest one


def token_at(step: Step, places_of: PerStep, quantile: float) -> int:
    """The token at which the probability, summed by rising place, passes `quantile`.

    The few likely tokens nearly always settle it, wherever in the order the others stand.
    """
    logits, top = step.logits, step.logits[step.likeliest]
    likely = np.flatnonzero(logits > top + math.log(_LIGHT / len(logits)))
    if 4 * len(likely) < len(logits):
        weights = np.exp(logits[likely] - top).astype(np.float64)
        slack = _LIGHT / weights.sum()
        low, high = quantile - slack * (1 - quantile), quantile + slack * quantile
        if low > 0 and high < 1:
            places = places_of(step.context, likely.astype(np.uint32)[None])[0]
            index = quantile_in_order(places, weights, low)
            if index == quantile_in_order(places, weights, high):
                return int(likely[index])
    tokens, probabilities = step.support()
    places = places_of(step.context, tokens[None])[0]
    return int(tokens[quantile_in_order(places, probabilities, quantile)])


def quantile_in_order(places: Floats, weights: Floats, quantile: float) -> int:
    """The index at which the running weight, by rising place, passes that share of the total.

    Places lie in (0, 1) and equal ones keep their order. Only one bucket of them is sorted.

    >>> quantile_in_order(np.array([0.9, 0.1, 0.5]), np.array([0.5, 0.3, 0.2]), 0.4)
    2
    """
    members, remaining = _bucket_at(places, weights, quantile)
    members = members[places[members].argsort(kind="stable")]
    passed = weights[members].cumsum().searchsorted(remaining, "right")
    return int(members[min(passed, len(members) - 1)])


@kernel
def _bucket_at(places: Floats, weights: Floats, quantile: float) -> tuple[Ints, float]:
    """The indices in the bucket that holds the quantile, and how much of its weight comes first."""
    buckets = len(places) // 32 + 1
    masses = np.zeros(buckets)
    for index in range(len(places)):
        masses[np.uint32(places[index] * buckets)] += weights[index]
    wanted, before, chosen, remaining = quantile * masses.sum(), 0.0, 0, 0.0
    for bucket in range(buckets):
        if masses[bucket] > 0 and before <= wanted:
            chosen, remaining = bucket, wanted - before
        before += masses[bucket]
    members, count = np.empty(len(places), np.int64), 0
    for index in range(len(places)):
        if np.uint32(places[index] * buckets) == chosen and weights[index] > 0:
            members[count] = index
            count += 1
    return members[:count], remaining
