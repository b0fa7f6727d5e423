"""Importance sampling of null tails: draw p from laws that make a test reject, then reweight.

A family has `draw(rng, count)`, which gives rows of p, and `log_ratio(p)`, the log of its whole
density at each row. Weights use the whole mixture, so an estimate is unbiased whatever the mix.
"""

import math
from functools import cached_property

import numpy as np
from scipy.special import eval_legendre, gammaln, logsumexp

_NEAR_END = 2.0 ** -np.r_[np.arange(5.5, 14, 0.5), np.arange(14, 41)]
EDGES = np.unique(np.r_[0, _NEAR_END, np.arange(4, 157) / 160, 1 - _NEAR_END, 1])
WIDTHS = np.diff(EDGES)
X = EDGES[:-1] + WIDTHS / 2
BATCH = 250


def leaning():
    """Shapes that move mass towards p = 0."""
    return np.array([-X, np.cos(np.pi * X), -np.sqrt(X), -np.log(X), -(X**2)])


def waves(shifts):
    """One hump, anywhere on the circle."""
    return np.cos(2 * np.pi * (X - (np.arange(shifts)[:, None] + 0.5) / shifts))


def cubics(directions):
    """Cubics in evenly spread directions, then the two that peak hardest at an end."""
    height = 1 - (2 * np.arange(directions) + 1) / directions
    angle, radius = np.arange(directions) * np.pi * (3 - math.sqrt(5)), np.sqrt(1 - height**2)
    sphere = np.c_[radius * np.cos(angle), radius * np.sin(angle), height]
    basis = np.array([math.sqrt(2 * j + 1) * eval_legendre(j, 2 * X - 1) for j in (1, 2, 3)])
    return np.r_[sphere, basis.T[[0, -1]]] @ basis


def cell_counts(cells, size):
    """How often each of `size` cells occurs in each row."""
    offsets = np.arange(len(cells))[:, None] * size
    return np.bincount((cells + offsets).ravel(), minlength=len(cells) * size).reshape(-1, size)


def tilted(shapes, n, deepest):
    """Log densities exp(a shape), with a ladder of a that reaches tails of exp(-deepest)."""
    rungs = np.arange(1, math.sqrt(2 * deepest) + 1, 0.9) ** 2 / 2
    targets = np.tile(rungs / n, len(shapes))
    shapes = np.repeat(shapes - shapes.max(axis=1, keepdims=True), len(rungs), axis=0)
    low, high = np.full((2, len(shapes)), [[1e-3], [1e7]])
    for _ in range(10):
        strength = np.sqrt(low * high)
        logs = np.maximum(strength[:, None] * shapes, -60)
        density = np.exp(logs)
        mass = density @ WIDTHS
        weak = (density * logs) @ WIDTHS / mass - np.log(mass) < targets
        low, high = np.where(weak, strength, low), np.where(weak, high, strength)
    return logs - np.log(mass)[:, None]


class Tilts:
    """Independent p from one of many stepped densities, the first of which is the null."""

    def __init__(self, shapes, n, deepest):
        self.n = n
        self.logs = np.r_[np.zeros((1, len(X))), tilted(shapes, n, deepest)]
        self.shares = np.r_[0.1, np.full(len(self.logs) - 1, 0.9 / (len(self.logs) - 1))]
        self.drawn = []

    @cached_property
    def _chances(self):
        chances = np.exp(self.logs) * WIDTHS
        return chances / chances.sum(axis=1, keepdims=True)

    def draw(self, rng, count):
        chosen = rng.choice(len(self.shares), count, p=self.shares)
        self.drawn.append(chosen)
        counts = rng.multinomial(self.n, self._chances[chosen])
        cells = np.repeat(np.tile(np.arange(len(X)), count), counts.ravel()).reshape(count, self.n)
        return EDGES[cells] + WIDTHS[cells] * rng.random(cells.shape)

    def log_ratio(self, p):
        counts = cell_counts(np.searchsorted(EDGES[1:-1], p, side="right"), len(X))
        logs = counts.astype(np.float32) @ self.logs.T.astype(np.float32)
        top = logs.max(axis=1)
        return top + np.log(np.exp(np.maximum(logs - top[:, None], -80)) @ self.shares)

    def adapt(self, rng, statistic, samples, deepest):
        """Draw more often from the densities that a pilot run finds to matter."""
        self.drawn = []
        values, log_weights = weighted_sample([self], statistic, samples, rng)
        order = np.argsort(-values)
        log_tails = np.logaddexp.accumulate(log_weights[order])
        matters = np.exp(log_weights[order] - np.maximum(log_tails, -deepest)).clip(max=0.05)
        credit = np.bincount(np.concatenate(self.drawn)[order], matters, len(self.shares))
        self.shares = 0.5 * self.shares + 0.5 * credit / credit.sum()


class UnevenCells:
    """Equal cells whose chances are Dirichlet, from nearly even to very uneven."""

    def __init__(self, cells, n):
        self.cells, self.n = cells, n
        self.evenness = n / cells / np.array([0.3, 0.7, 1.3, 2, 3, 4.5])

    def draw(self, rng, count):
        chances = rng.gamma(rng.choice(self.evenness, (count, 1)), size=(count, self.cells))
        counts = rng.multinomial(self.n, chances / chances.sum(axis=1, keepdims=True))
        cells = np.repeat(np.tile(np.arange(self.cells), count), counts.ravel())
        return (cells.reshape(count, self.n) + rng.random((count, self.n))) / self.cells

    def log_ratio(self, p):
        counts = cell_counts((p * self.cells).astype(int), self.cells)
        logs = [
            (gammaln(counts + a) - gammaln(a)).sum(axis=1)
            + gammaln(a * self.cells)
            - gammaln(a * self.cells + self.n)
            for a in self.evenness
        ]
        return logsumexp(logs, axis=0) - math.log(len(logs)) + self.n * math.log(self.cells)


class Passages:
    """Null p but for one stretch, anywhere, where they are Beta(a, 1)."""

    def __init__(self, n, deepest):
        self.n = n
        lengths = np.unique(np.geomspace(min(4, n), n, 9).astype(int))
        a = np.geomspace(0.02, 0.99, 400)
        divergence = np.log(a) + 1 / a - 1
        self.kinds = [
            (length, np.interp(-nats / length, -divergence, a))
            for length in lengths
            for nats in np.array([0.3, 0.6, 1]) * (deepest + math.log(n / length))
        ]

    def draw(self, rng, count):
        p = rng.random((count, self.n))
        for row in p:
            length, a = self.kinds[rng.integers(len(self.kinds))]
            start = rng.integers(self.n - length + 1)
            row[start : start + length] **= 1 / a
        return np.maximum(p, 1e-300)

    def log_ratio(self, p):
        sums = np.cumsum(np.pad(np.log(p), ((0, 0), (1, 0))), axis=1)
        logs = []
        for length, a in self.kinds:
            each = ((a - 1) * (sums[:, length:] - sums[:, :-length])).astype(np.float32)
            top = each.max(axis=1)
            mean = np.exp(np.maximum(each - top[:, None], -80)).mean(axis=1)
            logs.append(top + np.log(mean) + length * math.log(a))
        return logsumexp(logs, axis=0) - math.log(len(logs))


def weighted_sample(families, statistic, samples, rng, shuffle=False):
    """Each sample's statistic and log weight. `shuffle` is for tests that look at the order."""
    values, log_weights = [], []
    for _ in range(math.ceil(samples / BATCH / len(families))):
        for family in families:
            p = family.draw(rng, BATCH)
            p = rng.permuted(p, axis=1) if shuffle and not isinstance(family, Passages) else p
            values.append(statistic(p))
            log_weights.append(-logsumexp([other.log_ratio(p) for other in families], axis=0))
    total = len(values) * BATCH
    log_weights = np.concatenate(log_weights) + math.log(len(families) / total)
    return np.concatenate(values), log_weights


def tail_curve(values, log_weights):
    """The distinct statistics, rising, with the estimated tail at each and its standard error."""
    distinct, slots = np.unique(values, return_inverse=True)
    weights = np.exp(log_weights)
    tails, squares = (np.cumsum(np.bincount(slots, w)[::-1])[::-1] for w in (weights, weights**2))
    return distinct, tails, np.sqrt(np.maximum(squares - tails**2 / len(values), 0))
