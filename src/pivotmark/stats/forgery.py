"""Two ways in which evidence can lie that the key's own sampler, and an editor, seldom leave.

Both take stretches of steps end to end: stretch d is `bounds[d]:bounds[d + 1]`.
"""

import math

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.jit import interpretable, kernel

_BLOCK = 24  # steps that are compared with each other, so that a change of subject tells nothing
_FROM_EDITS = 0.05  # the correlation that edits leave: they spoil long contexts, and make rare ones
_SHORTEST, _LONGEST = 6, 20  # pieces of a collage, in words
_SLIP = 0.02  # the chance that a piece is a word longer than usual, and that it is one shorter
_HOPELESS = -10.0  # ln of odds that are not followed further
_RESCALED = 256  # positions, after which a product is brought back into range


@interpretable
@kernel
def tied_to(commonness: Floats, pivots: Floats, bounds: Ints) -> Floats:
    """By how many standard errors the evidence follows `commonness` more than edits explain.

    A mark that was learnt from examples lies in the contexts that those had (Gloaguen et al. 2024,
    arXiv 2410.02693). The true one is as strong in any other.
    """
    scores = np.zeros(len(bounds) - 1)
    for stretch in range(len(scores)):
        first, last = bounds[stretch], bounds[stretch + 1]
        product = spread = own_spread = 0.0
        for start in range(first, last, _BLOCK):
            count = min(_BLOCK, last - start)
            x = y = xy = xx = yy = 0.0
            for step in range(start, start + count):
                a, b = commonness[np.uint64(step)], pivots[np.uint64(step)]
                x, y, xy, xx, yy = x + a, y + b, xy + a * b, xx + a * a, yy + b * b
            product += xy - x * y / count
            spread, own_spread = spread + xx - x * x / count, own_spread + yy - y * y / count
        if spread > 1e-6 and own_spread > 0:
            correlation = product / math.sqrt(spread * own_spread)
            scores[stretch] = (correlation - _FROM_EDITS) * math.sqrt(last - first)
    return scores


@interpretable
@kernel
def log_seam_odds(
    pivots: Floats, positions: Ints, reaches: Ints, bounds: Ints, fewest: int
) -> Floats:
    """ln of how much better evenly spaced seams explain the pivots than seams anywhere do.

    A step has no mark if a seam lies within the `reaches` words of its context. Without seams the
    odds have a mean of about 1. They are left at 1 for a stretch of under `fewest` steps.
    """
    odds = np.zeros(len(bounds) - 1)
    for stretch in range(len(odds)):
        first, last = bounds[stretch], bounds[stretch + 1]
        if last - first >= fewest:
            ratios = _seam_ratios(pivots[first:last], positions[first:last], reaches[first:last])
            paths = np.empty(_LONGEST + 1 + _RESCALED)
            total = -np.inf
            for period in range(_SHORTEST, _LONGEST + 1):
                total = np.logaddexp(total, _log_mean_product(ratios, period, paths))
            odds[stretch] = total - math.log(_LONGEST + 1 - _SHORTEST)
    return odds


@interpretable
@kernel
def _seam_ratios(pivots: Floats, positions: Ints, reaches: Ints) -> Floats:
    """For each position, the likelihood ratio of a seam just before it, scaled to a mean of 1."""
    ratios = np.ones(_SHORTEST + positions[-1] - positions[0] + 1)
    for step in range(len(pivots)):
        square = pivots[step] * pivots[step]
        # Against a marked density, which steers power only. The flat part is predictable wording.
        ratio = 1 / (0.55 + 0.3 * 3 * square + 0.15 * 17 * square**8)
        at = _SHORTEST + positions[step] - positions[0]
        for back in range(_SHORTEST - 1):  # no step counts for two seams
            ratios[np.uint64(at - back)] *= ratio if back < reaches[step] else 1.0
    return ratios[_SHORTEST:] / ratios[_SHORTEST:].mean()


@interpretable
@kernel
def _log_mean_product(ratios: Floats, period: int, paths: Floats) -> float:
    """Over all ways to lay seams about `period` apart, of the product of their ratios."""
    held, log_scale = period + 1, 0.0
    paths[:held] = 1 / period
    for start in range(0, len(ratios), _RESCALED):
        own = ratios[start : start + _RESCALED]
        for at in range(len(own)):
            arriving = _SLIP * (paths[at] + paths[at + 2]) + (1 - 2 * _SLIP) * paths[at + 1]
            paths[np.uint64(at + held)] = own[at] * arriving
        end = len(own)  # of the last seams, count the share whose next one is still to come
        total = paths[end : end + held].sum() - (1 - _SLIP) * paths[end] - _SLIP * paths[end + 1]
        for at in range(held):
            paths[at] = paths[end + at] / total
        log_scale += math.log(total)
        if log_scale < _HOPELESS:
            break
    return log_scale
