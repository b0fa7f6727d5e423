"""Rebuild the null tables of ad, cvm, watson and neyman, in about ten minutes on one core.

Each entry is the statistic at which an upper confidence bound on the tail falls to a level.
"""

import argparse

import numpy as np

from benchmarks.common.importance import Tilts, cubics, leaning, tail_curve, waves, weighted_sample
from pivotmark.stats.laws.inversion import complex_log, invert
from pivotmark.stats.testing.fit import quadratic
from pivotmark.stats.testing.fit.quadratic import LEVELS, TABLES

LENGTHS = [*range(1, 33), 35, 38, 42, 46, 50, 56, 63, 71, 80, 90, 100, 115, 130, 150, 175, 200]
LENGTHS += [250, 320, 400, 500, 700, 1000, 1500, 2500, 5000]
LIMIT = 2**62  # stands for the limit law
DEEPEST = LEVELS[-1] + 6
MARGIN = 1.03  # for reading between levels and between lengths

_SIDES = np.r_[leaning(), leaning()[:, ::-1], waves(4)]
SHAPES = {"ad": _SIDES, "cvm": _SIDES, "watson": waves(160), "neyman": cubics(200)}
# Each limit is a weighted sum of squared normals: the leading weights, and the whole mean.
_J = np.arange(1, 301)
LIMITS = {
    "ad": (1 / (_J * (_J + 1)), 1),
    "cvm": (1 / (np.pi * _J) ** 2, 1 / 6),
    "watson": (np.repeat(1 / (2 * np.pi * _J) ** 2, 2), 1 / 12),
    "neyman": (np.ones(3), 3),
}


def critical_values(statistics, upper_bounds):
    """For each level, the least statistic whose bound is that low, rounded up."""
    levels = np.maximum.accumulate(-np.log(upper_bounds * MARGIN))
    critical = np.append(statistics, np.inf)[np.searchsorted(levels, LEVELS)]
    return np.nextafter(critical.astype(np.float32), np.float32(np.inf))


def simulated_row(name, n, samples, rng):
    test = getattr(quadratic, name)

    def statistic(p):
        return np.array([test.statistic(row) for row in np.sort(p.clip(1e-300, 1 - 1e-16))])

    tilts = Tilts(SHAPES[name], n, DEEPEST)
    tilts.adapt(rng, statistic, samples // 4, DEEPEST - 4)
    statistics, tails, errors = tail_curve(*weighted_sample([tilts], statistic, samples, rng))
    # Stop at the first estimate too rough for its own error to be trusted.
    trusted = np.logical_and.accumulate(errors < 0.25 * tails)
    return critical_values(statistics[trusted], (tails + 3 * errors)[trusted])


def limit_row(name):
    weights, mean = LIMITS[name]
    thetas = (1 - np.geomspace(0.004, 12, 3000)[::-1]) / (2 * weights[0])
    tilted = weights / (1 - 2 * np.outer(thetas, weights))
    totals, to_pole = tilted.sum(axis=1), 1 / (2 * weights[0]) - thetas

    def exponent(z):
        return -sum(complex_log(1 - 2 * weight * z) for weight in weights) / 2 - z * totals[:, None]

    period = 12 * np.sqrt(2 * (tilted**2).sum(axis=1)) + 30 / to_pole
    log_tails, converged = invert(exponent, thetas, period, 0.2 / to_pole)
    assert converged.all()
    return critical_values(totals + mean - weights.sum(), np.exp(log_tails))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=50_000, help="per test and length")
    parser.add_argument("-o", "--output", default=TABLES)
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    tables = {"lengths": np.array([*LENGTHS, LIMIT])}
    for name in SHAPES:
        limit = limit_row(name)
        rows = [simulated_row(name, n, arguments.samples, rng) for n in LENGTHS]
        tables[name] = np.array([*rows, limit])
        reach = [round(LEVELS[np.isfinite(row)][-1] / np.log(10)) for row in tables[name]]
        print(f"{name}: decades reached at each length:", *reach, flush=True)
    np.savez_compressed(arguments.output, **tables)


if __name__ == "__main__":
    main()
