"""The true null tail over the stated p-value, for every test, from 0.1 down to 1e-9.

A ratio of 1 is exact and a lower one is conservative. The true tail is estimated by importance
sampling; each cell gives the least and greatest ratio, and the greatest's standard error.
"""

import argparse
from functools import partial

import numpy as np

from benchmarks.common.importance import (
    Passages,
    Tilts,
    UnevenCells,
    X,
    leaning,
    tail_curve,
    weighted_sample,
)
from benchmarks.make.fit_tables import SHAPES
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.laws import scores
from pivotmark.stats.testing.fit.ordered import FitTest, sorted_p
from pivotmark.stats.testing.minimax import RisingScore
from pivotmark.stats.testing.registry import PIVOT_TESTS, parse, resolve

SPECS = [*PIVOT_TESTS, "trgof:s=1", "trgof:s=0.5", "trgof:s=0", "trgof:s=-1", "trgof:c=0"]
LEVELS = 10.0 ** -np.arange(1, 10)
DEEPEST = 24

RISING = {
    "optimal": partial(scores.gumbel_log_density, delta=scores.DEFAULT_DELTA),
    "optimal_inverse": partial(scores.inverse_log_density, delta=scores.DEFAULT_DELTA),
    "neg_d": scores.negative_distance,
}
STEPS = (X[None] < X[1:, None]).astype(float)
ARCS = [(X - start) % 1 < width for start in np.arange(40) / 40 for width in np.arange(1, 7) / 10]


def shapes_for(name, params):
    """Every direction in which the test rejects, as functions of p."""
    if name in RISING:
        return [RISING[name](1 - X, **params)]
    if name in SHAPES:  # the tables' own directions, and others in case those miss one
        return [*SHAPES[name], *STEPS[::6], *-STEPS[::6], *ARCS[::5]]
    cells = int(params.get("cells", 20))
    return {
        "auto": [*leaning(), *STEPS[10:80:4]],
        "ars": [-np.log(X)],
        "log": [np.log1p(-X)],
        "indicator": [1 - params.get("threshold", 0.5) > X],
        "ks": [*STEPS, *-STEPS],
        "kuiper": ARCS,
        "chi2": [(X * cells).astype(int) == cell for cell in range(cells)],
    }.get(name, STEPS)


def statistic_and_tail(spec, n):
    """A function of rows of p, and the stated ln p at a statistic.

    A test with a costly tail is taken apart, so that only a few tails are worked out.
    """
    (name, params), test = parse(spec), resolve(spec)
    if isinstance(fit := test.func, FitTest):
        return (
            lambda p: np.array([fit.statistic(sorted_p(1 - row), **params) for row in p]),
            lambda t: fit.log_tail(n, t, **params),
        )
    if name in RISING:
        score = partial(RISING[name], **params)
        law = RisingScore(score)
        return (
            lambda p: score(1 - p).sum(axis=1),
            lambda t: law.log_tail(np.array([t]), np.array([0, n]))[0],
        )

    def strength(p):
        positions = np.tile(np.arange(n), len(p))
        return -test(Evidence(1 - p.ravel(), positions, n * np.arange(len(p) + 1))).log_pvalue

    return strength, lambda t: -t


def ratios(spec, n, samples, rng):
    """The true tail over the stated one near each level, and the standard errors."""
    name, params = parse(spec)
    statistic, log_tail = statistic_and_tail(spec, n)
    families = [Tilts(np.array(shapes_for(name, params), float), n, DEEPEST)]
    if name == "auto":
        families.append(Passages(n, DEEPEST))
    elif name == "chi2":
        families.append(UnevenCells(int(params.get("cells", 20)), n))
    else:
        for _ in range(3):
            families[0].adapt(rng, statistic, samples // 6, DEEPEST - 2)
    sample = weighted_sample(families, statistic, samples, rng, shuffle=name == "auto")
    statistics, tails, errors = tail_curve(*sample)
    # A short document may be unable to reach the lowest levels.
    nearest = np.unique(np.searchsorted(-tails, -LEVELS).clip(max=len(tails) - 1))
    nearest = nearest[errors[nearest] < 0.3 * tails[nearest]]
    stated = np.exp(np.minimum([log_tail(t) for t in statistics[nearest]], 0))
    return tails[nearest] / stated, errors[nearest] / stated, stated.min()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", default=SPECS)
    parser.add_argument("--lengths", type=int, nargs="+", default=[20, 200, 5000])
    parser.add_argument("--samples", type=int, default=30_000, help="per test and length")
    arguments = parser.parse_args()
    rng = np.random.default_rng(1)
    print(f"{'test':16}", *(f"{f'n = {n}':30}" for n in arguments.lengths))
    for spec in arguments.tests:
        cells = []
        for n in arguments.lengths:
            found, errors, least = ratios(spec, n, arguments.samples, rng)
            cell = f"{found.min():.2f}-{found.max():.2f} ±{errors[found.argmax()]:.2f}"
            cells.append(f"{f'{cell} to {least:.0e}':30}")
        print(f"{spec:16}", *cells, flush=True)


if __name__ == "__main__":
    main()
