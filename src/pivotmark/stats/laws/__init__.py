"""Exact null laws of a document's total score."""

import math
from dataclasses import dataclass

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.jit import kernel
from pivotmark.stats.laws.inversion import Complexes, complex_log, invert
from pivotmark.stats.laws.tails import log_binomial_tail, log_gamma_tail


@kernel
def log_gamma_tails(shapes: Floats, totals: Floats) -> Floats:
    """`log_gamma_tail` of each pair."""
    tails = np.empty(len(totals))
    for d in range(len(totals)):
        tails[d] = log_gamma_tail(shapes[d], totals[d])
    return tails


@kernel
def _log_binomial_tails(trials: Floats, rate: float, totals: Floats) -> Floats:
    tails = np.empty(len(totals))
    for d in range(len(totals)):
        tails[d] = log_binomial_tail(trials[d], rate, np.ceil(totals[d] - 1e-6))
    return tails


def _counts(bounds: Ints) -> Floats:
    return (bounds[1:] - bounds[:-1]).astype(np.float64)


@dataclass(frozen=True, slots=True)
class Gamma:
    """Each token's score is the sum of `shape_per_token` unit exponentials."""

    shape_per_token: float = 1

    def log_tail(self, totals: Floats, bounds: Ints) -> Floats:
        return log_gamma_tails(_counts(bounds) * self.shape_per_token, totals)


@dataclass(frozen=True, slots=True)
class Binomial:
    """Each token's score counts the hits in `trials_per_token` trials."""

    trials_per_token: int
    rate: float

    def log_tail(self, totals: Floats, bounds: Ints) -> Floats:
        return _log_binomial_tails(_counts(bounds) * self.trials_per_token, self.rate, totals)


@dataclass(frozen=True, slots=True)
class EitherKey:
    """Columns S_A and S_B: the better of key A alone and both keys, at twice its p-value."""

    def statistic(self, totals: Floats) -> Floats:
        return totals.sum(axis=1)

    def log_tail(self, totals: Floats, bounds: Ints) -> Floats:
        alone = Gamma().log_tail(totals[:, 0].copy(), bounds)
        both = Gamma(2).log_tail(self.statistic(totals), bounds)
        return np.minimum(np.minimum(alone, both) + math.log(2), 0)


@dataclass(frozen=True, slots=True)
class TwoGammas:
    """Columns S_A and S_B of unit exponentials: the law of (1 - share_b) S_A + share_b S_B."""

    share_b: float

    def statistic(self, totals: Floats) -> Floats:
        return (1 - self.share_b) * totals[:, 0] + self.share_b * totals[:, 1]

    def log_tail(self, totals: Floats, bounds: Ints) -> Floats:
        small, large = sorted((self.share_b, 1 - self.share_b))
        counts, weighted = _counts(bounds), self.statistic(totals)
        if small in (0, large):
            return log_gamma_tails(counts / large, weighted / large)
        tails = np.zeros(len(counts))
        scored = weighted > 1e-12 * counts
        n, t = counts[scored], weighted[scored]
        # The saddle point solves large / (1 - large theta) + small / (1 - small theta) = t / n.
        gap, mean = 1 / small - 1 / large, t / n
        to_pole = (1 + 2 / (np.hypot(gap * mean, 2) + gap * mean)) / mean
        spread = np.sqrt(n) * np.hypot(1 / to_pole, 1 / (to_pole + gap))

        def exponent(z: Complexes) -> Complexes:
            return -n[:, None] * complex_log((1 - large * z) * (1 - small * z)) - z * t[:, None]

        period = 12 * spread + 30 / to_pole
        tails[scored] = invert(exponent, 1 / large - to_pole, period, 0.2 / to_pole)[0]
        return tails
