"""A keyed order of the vocabulary that is never built: tokens stand by their own uniforms.

So a verifier learns a token's place in constant time, and the order is uniformly random for an
alphabet of any size.
"""

import math

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.jit import kernel
from pivotmark.randomness.steps import PerStep
from pivotmark.schemes.scheme import Step

_LIGHT = 1e-3  # the most that the tokens left out at first can weigh, beside the likeliest one


def token_at(step: Step, places_of: PerStep, quantile: float) -> int:
    """The token at which the probability, summed by rising place, passes `quantile`.

    The few likely tokens nearly always settle it, wherever in the order the others stand.
    """
    logits, top = step.logits, float(step.logits[step.likeliest])
    (likely,) = (logits > top + math.log(_LIGHT / len(logits))).nonzero()
    if 4 * len(likely) < len(logits):
        places = places_of(step.context, likely.astype(np.uint32)[None])[0]
        weights = np.exp(logits[likely] - top).astype(np.float64)
        index, margin = quantile_in_order(places, weights, quantile)
        if margin > _LIGHT:
            return int(likely[index])
    tokens, probabilities = step.support()
    places = places_of(step.context, tokens[None])[0]
    return int(tokens[quantile_in_order(places, probabilities, quantile)[0]])


@kernel
def quantile_in_order(places: Floats, weights: Floats, quantile: float) -> tuple[int, float]:
    """The index at which the running weight, by rising place, passes that share of the total.

    Also the weight between that point and the entry's nearer end. Weights are positive, and equal
    places keep their order. This is quickselect: linear time, since places are random.
    """
    left, count, remaining = np.arange(len(places)), len(places), quantile * weights.sum()
    while True:
        chosen, before = left[0], 0.0
        for index in left[1:count]:
            before += weights[index] * (places[index] < places[chosen])
        lies_before, past = remaining < before, remaining - before - weights[chosen]
        if not lies_before and past < 0:
            return chosen, min(remaining - before, -past)
        kept = 0
        for slot in range(1, count):
            index = left[kept] = left[slot]
            kept += (places[index] < places[chosen]) == lies_before
        if not kept:  # rounding carried the quantile past the end
            return chosen, 0.0
        count, remaining = kept, remaining if lies_before else past
