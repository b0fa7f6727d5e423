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


@dataclass(frozen=True, slots=True)
class IrwinHall:
    """Each token's score is the sum of `uniforms_per_token` uniforms."""

    uniforms_per_token: int = 1

    def log_tail(self, totals: Floats, bounds: Ints) -> Floats:
        counts = _counts(bounds) * self.uniforms_per_token
        shortfalls = np.maximum(counts - totals, 1e-16)
        tails = np.zeros(len(counts))
        few = counts <= 16
        for d in np.flatnonzero(few & (counts > 0)):
            tails[d] = _log_few_uniforms_below(int(counts[d]), shortfalls[d])
        many = ~few & (totals > 1e-3 * counts)
        tails[many] = _log_many_uniforms_below(counts[many], shortfalls[many])
        return tails


def _log_few_uniforms_below(n: int, total: float) -> float:
    """The B-spline recursion, whose terms are all positive."""
    points = total - np.arange(n + 1)
    below = (points > 0).astype(np.float64)
    for k in range(1, n + 1):
        points = points[:-1]
        below = (points * below[:-1] + (k - points) * below[1:]) / k
    return min(math.log(below[0]), 0.0)


def _log_many_uniforms_below(n: Floats, totals: Floats) -> Floats:
    # Cohen's approximation to the inverse Langevin function starts Newton's method.
    lean = 1 - 2 * totals / n
    lean[np.abs(lean) < 1e-4] = 1e-4
    theta = lean * (3 - lean**2) / (1 + lean) * n / totals
    theta = np.where(np.abs(theta) < 1e-3, 6 * lean, theta).clip(min=-500)
    for _ in range(3):
        fall = np.exp(-theta) / -np.expm1(-theta)
        variance = 1 / theta**2 - fall * (1 + fall)
        theta = (theta + (1 / theta - fall - totals / n) / variance).clip(min=-500)
        theta[np.abs(theta) < 1e-4] = 1e-4

    def exponent(z: Complexes) -> Complexes:
        return n[:, None] * complex_log(-np.expm1(-z) / z) + z * totals[:, None]

    return invert(exponent, theta, 16 * np.sqrt(n * variance), np.zeros_like(n))[0]
