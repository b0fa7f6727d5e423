"""Log likelihood ratios whose law differs from token to token, and the null law of their sum.

Each ratio is rounded to one shared grid, so a token's null law is a row of chances and its
cumulant function is one matrix product. A document then needs only their running total.
"""

import math

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.stats.laws.saddlepoint import lugannani_rice

# Dense near 0, where the predictable tokens are.
_GRID = np.concatenate(
    [-0.05 * np.sinh(np.linspace(5, 0, 48)[:-1]), 0.05 * np.sinh(np.linspace(0, 6, 81))]
)
_BORDERS = np.exp((_GRID[1:] + _GRID[:-1]) / 2)
_TILTS = np.append(0, 0.02 * 1.12 ** np.arange(60))
_POWERS = np.exp(np.outer(_GRID, _TILTS))[None] * _GRID[:, None] ** np.arange(3)[:, None, None]
_MARGIN = math.log(1.15)  # covers the saddlepoint's error where a few tokens decide


def grid_points(ratios: Floats) -> Ints:
    """The nearest grid point of each likelihood ratio."""
    return np.searchsorted(_BORDERS, ratios)


def grid_chances(points: Ints, chances: Floats) -> Floats:
    """[tokens, grid], from each token's possible `points` and their null `chances`."""
    slots = points + len(_GRID) * np.arange(len(points))[:, None]
    weights = np.broadcast_to(chances, points.shape).ravel()
    totals = np.bincount(slots.ravel(), weights, len(points) * len(_GRID))
    return np.asarray(totals, np.float64).reshape(-1, len(_GRID))


def either(a: Ints, b: Ints, chances: Floats, weight_b: float) -> tuple[Ints, Floats]:
    """The point and the law of (1 - weight_b) ratio_a + weight_b ratio_b, for independent twins."""
    ratios = np.exp(_GRID)
    mixed = grid_points((1 - weight_b) * ratios[:, None] + weight_b * ratios).ravel()
    laws = [np.bincount(mixed, np.outer(row, row).ravel(), len(_GRID)) for row in chances]
    return mixed[a * len(_GRID) + b], np.reshape(laws, chances.shape)


class UnlikeScores:
    """The `SumLaw` of the scores that `add` hands out."""

    def __init__(self) -> None:
        self._cumulants: dict[int, Floats] = {}  # by document: K, K' and K'' at each tilt

    def add(self, document: int, points: Ints, chances: Floats) -> Floats:
        """The scores of more tokens, shifted so that each one's exponential has null mean 1."""
        shifts = np.log(chances @ np.exp(_GRID))
        mass, first, second = chances @ _POWERS
        means = first / mass
        self._cumulants.setdefault(document, np.zeros((3, len(_TILTS))))[:] += (
            np.log(mass).sum(0) - shifts.sum() * _TILTS,
            means.sum(0) - shifts.sum(),
            (second / mass - means**2).sum(0),
        )
        return _GRID[points] - shifts

    def withdraw(self, document: int) -> None:
        """Give a document p = 1, as one without scores has."""
        self._cumulants.pop(document, None)

    def log_tail(self, totals: Floats, bounds: Ints) -> Floats:
        log_tails = np.zeros(len(totals))
        for document, derivatives in self._cumulants.items():
            log_tails[document] = _log_tail(derivatives, totals[document])
        return log_tails


def _log_tail(derivatives: Floats, total: float) -> float:
    cumulants, means, variances = derivatives
    chernoff = min((cumulants - _TILTS * total).min(), 0.0)
    above = int(np.searchsorted(means, total))
    if not 0 < above < len(means) or variances[above] < 1e-9:
        return chernoff
    # The rate function's slope is the tilt: interpolate it by a cubic.
    pair = slice(above - 1, above + 1)
    (low, high), (start, end) = _TILTS[pair], means[pair]
    rates, x = _TILTS[pair] * means[pair] - cumulants[pair], (total - start) / (end - start)
    chord = (rates[1] - rates[0]) / (end - start)
    square, cube = 3 * chord - 2 * low - high, low + high - 2 * chord
    rate = rates[0] + (total - start) * (low + x * (square + x * cube))
    tilt = low + x * (2 * square + 3 * x * cube)
    variance = float(np.interp(total, means[pair], variances[pair]))
    return min(lugannani_rice(tilt, tilt * total - rate, variance, total) + _MARGIN, chernoff)
