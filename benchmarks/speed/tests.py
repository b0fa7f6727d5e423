"""Milliseconds that each test takes on one document, unmarked and marked. Run it when idle."""

import argparse
import timeit

import numpy as np

from pivotmark import stats
from pivotmark.stats.testing.registry import PIVOT_TESTS

# A marked pivot is the largest of this many uniforms.
STRENGTHS = {"null": 1.0, "faint": 1.15, "marked": 3.0}


def milliseconds(pivots, spec):
    stats.test(pivots, spec)  # compiles, and builds tables
    return 1000 * min(timeit.repeat(lambda: stats.test(pivots, spec), number=1, repeat=3))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", default=[*PIVOT_TESTS, "trgof:s=1"])
    parser.add_argument("--lengths", type=int, nargs="+", default=[200, 1000, 1_000_000])
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    documents = {
        f"{n} {kind}": rng.random(n) ** (1 / strength)
        for n in arguments.lengths
        for kind, strength in STRENGTHS.items()
    }
    print(f"{'test':16}", *(f"{label:>14}" for label in documents))
    for spec in arguments.tests:
        cells = (f"{milliseconds(pivots, spec):14.2f}" for pivots in documents.values())
        print(f"{spec:16}", *cells, flush=True)


if __name__ == "__main__":
    main()
