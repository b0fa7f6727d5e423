"""Fast tails of a sum of bounded scores, by the saddlepoint approximation."""

import math

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.jit import interpretable, kernel

# Tilts, in units of one over the scores' range. Below the mean a few are enough.
_TILTS = 4 * np.sinh(0.025 * np.arange(-112, 320))
# Around the mean the formula is unsteady under heavy skew, and no verdict rests on it.
_AT_THE_MEAN = 0.55
_FREQUENCIES = 192
_COARSE = 8  # lumpiness is looked for at one tilt in so many
_OCTAVES = 16  # and at lengths 1, 2, 4, ...


@interpretable
@kernel
def lugannani_rice(theta: float, cumulant: float, variance: float, total: float) -> float:
    """ln P(S >= total) for a smooth sum S (Lugannani and Rice 1980).

    With K(z) = ln E exp(z S), `theta` solves K'(theta) = total, `cumulant` is K(theta) and
    `variance` is K''(theta). Where the formula breaks down this gives Chernoff's bound.
    """
    rate = max(theta * total - cumulant, 0.0)
    chernoff = -rate if theta > 0 else 0.0
    w = math.copysign(math.sqrt(2 * rate), theta)
    u = theta * math.sqrt(variance)
    if abs(w) < 1e-3:  # 1/u - 1/w is all rounding here
        return math.log(_AT_THE_MEAN)
    if w < -30 or not u / w > 0:
        return chernoff
    if w < 30:
        mills = math.sqrt(math.pi / 2) * math.erfc(w / math.sqrt(2)) * math.exp(rate)
    else:
        mills = 1 / (w + 1 / (w + 2 / w))
    # Barndorff-Nielsen's form agrees to this order, and stays positive under heavy skew.
    shifted = w + math.log(u / w) / w
    scaled = (mills + 1 / u - 1 / w) / math.sqrt(2 * math.pi)
    if shifted < 30 and rate < 450:
        scaled = max(scaled, 0.5 * math.erfc(shifted / math.sqrt(2)) * math.exp(rate))
    tail = min(math.log(scaled) - rate, chernoff) if scaled > 0 else chernoff
    return tail if w > 0 else max(tail, math.log(_AT_THE_MEAN))


@interpretable
@kernel
def _log_tails(table: Floats, slack: Floats, top: float, totals: Floats, bounds: Ints) -> Floats:
    thetas, means, rates, errors = table[0], table[1], table[2], table[3]
    tails = np.zeros(len(totals))
    for d in range(len(totals)):
        n = bounds[d + 1] - bounds[d]
        if n == 0:
            continue
        observed = min(totals[d] / n - top, 0.0)
        above, high = 0, len(means) - 1
        while above < high:
            middle = (above + high) // 2
            above, high = (middle + 1, high) if means[middle] < observed else (above, middle)
        chernoff = -n * (rates[above] + thetas[above] * (observed - means[above]))
        mean = observed - slack[above // _COARSE, min(int(math.log2(n)), _OCTAVES - 1)] / n
        k = above
        while k >= 0 and means[k] > mean:
            k -= 1
        if 0 <= k < len(means) - 1:
            # The rate function's slope is theta: interpolate it by a cubic.
            width, x = means[k + 1] - means[k], mean - means[k]
            chord = (rates[k + 1] - rates[k]) / width
            square = (3 * chord - 2 * thetas[k] - thetas[k + 1]) / width
            cube = (thetas[k] + thetas[k + 1] - 2 * chord) / width**2
            rate = rates[k] + x * (thetas[k] + x * (square + x * cube))
            theta = thetas[k] + x * (2 * square + 3 * x * cube)
            variance = n / (2 * square + 6 * x * cube)
            tail = lugannani_rice(theta, n * (theta * mean - rate), variance, n * mean)
            tails[d] = min(tail + math.log1p(errors[k] / n), 0.0)
        if thetas[above] > 0:
            tails[d] = min(tails[d], chernoff)
    return tails


class TabulatedLaw:
    """The sum of independent scores, each taking `values` with `probabilities`.

    The approximation assumes a smooth law. A skewed one is charged the size of the next term
    of the expansion, and a lumpy one, such as a count, up to half a step of its lattice.
    """

    def __init__(self, values: Floats, probabilities: Floats) -> None:
        possible = probabilities > 0
        values, slots = np.unique(values[possible], return_inverse=True)
        probabilities = np.bincount(slots, probabilities[possible]) / probabilities.sum()
        self._top = float(values[-1])
        scores = values - self._top
        span = -scores[0]
        self._constant = span < 1e-12
        if self._constant:
            return
        thetas = _TILTS / span
        weights = probabilities * np.exp(np.maximum(np.outer(thetas, scores), -200))
        masses = weights.sum(axis=1)
        weights /= masses[:, None]
        means = weights @ scores
        centred = scores - means[:, None]
        moment = weights * centred * centred
        variances = moment.sum(axis=1)
        moment *= centred
        third, fourth = moment.sum(axis=1), (moment * centred).sum(axis=1)
        errors = np.abs((fourth / variances**2 - 3) / 8 - 5 / 24 * third**2 / variances**3)
        rates = thetas * means - np.log(masses)
        rates[thetas == 0] = 0
        # Past this tilt nearly all the mass is on the top score, and rounding takes over.
        last = np.flatnonzero((thetas <= 0) | (means < -1e-8 * span))[-1] + 1
        self._table = np.array([thetas[:last], means[:last], rates[:last], errors[:last]])
        self._slack = _lattice_slack(scores / span, weights[::_COARSE]) * span

    def log_tail(self, totals: Floats, bounds: Ints) -> Floats:
        if self._constant:
            return np.zeros(len(totals))
        return _log_tails(self._table, self._slack, self._top, totals, bounds)


def _lattice_slack(scores: Floats, weights: Floats) -> Floats:
    """By how much to lower a total, per tilt and length, to cover the steps in its tail.

    A peak of height rho at frequency v in the characteristic function puts a sawtooth of
    half-width (pi / v) rho^n on the tail of n scores.
    """
    frequencies = 2 * np.pi * 1.025 ** np.arange(-4, _FREQUENCIES - 4)
    phases = np.outer(scores, frequencies).astype(np.float32)
    heights = np.hypot(weights @ np.cos(phases), weights @ np.sin(phases))
    left, middle, right = heights[:, :-2], heights[:, 1:-1], heights[:, 2:]
    # A parabola through each peak's neighbours finds its top; doubt is settled upwards.
    rise = (right - left) ** 2 / (8 * np.maximum(2 * middle - left - right, 1e-12))
    peaks = np.where((middle >= left) & (middle >= right), np.minimum(middle + 1.5 * rise, 1), 0)
    slack = np.zeros((len(weights) + 1, _OCTAVES))
    for octave in range(_OCTAVES):
        slack[:-1, octave] = (peaks * (np.pi / frequencies[:-2])).max(axis=1)
        peaks = np.where(peaks > 1e-9, peaks * peaks, 0)
    # Steps finer than any of these frequencies show near the top, where few scores remain.
    gaps = np.minimum(np.diff(scores), 2 * np.pi / frequencies[-1])
    slack[:-1] = np.maximum(slack[:-1], (weights[:, 1:] @ gaps)[:, None])
    return np.maximum(slack[:-1], slack[1:])
