"""Sum tests whose null law has no closed form (Li et al. 2025, arXiv 2404.01245)."""

import math
from functools import lru_cache, partial

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.stats.evidence import Evidence, Score
from pivotmark.stats.laws import scores
from pivotmark.stats.laws.inversion import Complexes, invert
from pivotmark.stats.laws.quadrature import nodes_for
from pivotmark.stats.laws.tails import SMALLEST_P
from pivotmark.stats.testing.outcome import Outcomes
from pivotmark.stats.testing.sums import sum_test

_FEWEST_TO_INVERT = 8
_LATTICE = 2**13


class RisingScore:
    """A non-decreasing score with a finite top, and the null law of its sum.

    It works with shortfalls from the top, which keep their precision under any tilt.
    """

    def __init__(self, score: scores.ScoreFunction) -> None:
        self._score = score
        self._top = float(score(np.ones(1))[0])
        self._nodes, self._weights = nodes_for(score)
        self._shortfalls = self._top - score(self._nodes)

    def test(self, evidence: Evidence) -> Outcomes:
        values = self._score(np.maximum(evidence.pivots, SMALLEST_P))
        return sum_test(Score(values, self), evidence.bounds)

    def log_tail(self, totals: Floats, bounds: Ints) -> Floats:
        pairs = zip(np.diff(bounds).tolist(), totals.tolist(), strict=True)
        return np.array([self._log_within(n, max(n * self._top - t, 1e-9 * n)) for n, t in pairs])

    def _tilted(self, theta: float) -> tuple[Floats, float, float]:
        weights = self._weights * np.exp(np.maximum(-theta * self._shortfalls, -300))
        mass = weights.sum()
        mean = weights @ self._shortfalls / mass
        return weights, mean, weights @ (self._shortfalls - mean) ** 2 / mass

    def _log_within(self, n: int, allowed: float) -> float:
        """ln P0(n shortfalls add to at most `allowed`)."""
        theta, low, high = 0.0, 0.0, 1e13
        weights, mean, variance = self._tilted(theta)
        if allowed >= n * mean + 6 * math.sqrt(n * variance):
            return 0.0
        # Any tilt is correct, and one within a fraction of a deviation of the saddle is stable.
        for _ in range(100):
            excess = n * mean - allowed
            if excess**2 < 0.01 * n * variance or (excess < 0 and theta == 0):
                break
            low, high = (theta, high) if excess > 0 else (low, theta)
            theta += excess / allowed * mean / variance
            theta = theta if low < theta < high else (low + high) / 2
            weights, mean, variance = self._tilted(theta)
        if n >= _FEWEST_TO_INVERT:
            tail, converged = self._invert(n, allowed, theta, weights, variance)
            if converged:
                return tail
        chernoff = n * math.log(weights.sum()) + theta * allowed
        return min(self._round_up(n, allowed, theta), chernoff, 0.0)

    def _invert(
        self, n: int, allowed: float, theta: float, weights: Floats, variance: float
    ) -> tuple[float, bool]:
        kept = weights > 1e-15 / n * weights.sum()
        weights, shortfalls = weights[kept], self._shortfalls[kept]

        def exponent(z: Complexes) -> Complexes:
            # The nodes are evenly spaced, so each is the last one turned by a fixed angle.
            turns = np.empty((z.size, len(weights)), complex)
            turns[0] = weights * np.exp((theta - z[0, 0]) * shortfalls)
            if z.size > 1:
                turns[1:] = np.exp((z[0, 0] - z[0, 1]) * shortfalls)
            return n * np.log(np.cumprod(turns, axis=0).sum(axis=1)) + z * allowed

        period = 16 * math.sqrt(n * variance) + shortfalls[weights > 1e-10 * weights.sum()].max()
        tail, converged = invert(exponent, np.array([theta]), np.array([period]), np.zeros(1))
        return tail[0], converged[0]

    def _round_up(self, n: int, allowed: float, theta: float) -> float:
        """Round each score up to a fine lattice and convolve: a bound, for short documents."""
        steps = np.arange(_LATTICE + 1) * (allowed / _LATTICE)
        within = np.interp(steps + steps[1], self._shortfalls[::-1], 1 - self._nodes[::-1], right=1)
        tilted = np.diff(within, prepend=0) * np.exp(-theta * steps)
        mass = tilted.sum()
        sums = np.fft.irfft(np.fft.rfft(tilted / mass, 4 * _LATTICE) ** n)[: len(steps)]
        share = np.maximum(sums, 0) @ np.exp(theta * (steps - allowed)) + 1e-12
        # The margin covers reading the score's inverse off straight lines between the nodes.
        return n * math.log(mass * 1.001) + theta * allowed + math.log(share)


@lru_cache(maxsize=16)
def _rising(score: scores.ScoreFunction, **params: float) -> RisingScore:
    return RisingScore(partial(score, **params))


def optimal(evidence: Evidence, delta: float = scores.DEFAULT_DELTA) -> Outcomes:
    """The minimax score for Gumbel-max when no token has a probability above 1 - delta."""
    return _rising(scores.gumbel_log_density, delta=delta).test(evidence)


def optimal_inverse(evidence: Evidence, delta: float = scores.DEFAULT_DELTA) -> Outcomes:
    """The minimax score for the inverse transform."""
    return _rising(scores.inverse_log_density, delta=delta).test(evidence)


def neg_d(evidence: Evidence) -> Outcomes:
    """Kuditipudi et al.'s score for the inverse transform (arXiv 2307.15593)."""
    return _rising(scores.negative_distance).test(evidence)
