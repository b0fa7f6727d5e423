"""Time and working memory of `auto` and of locating, beside a published quadratic search."""

import argparse
import math
import sys
import timeit
import tracemalloc
from importlib import import_module
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np

from pivotmark import stats
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.locating.locate import locate
from pivotmark.stats.testing.auto import auto


def seconds(job):
    job()
    return min(timeit.repeat(job, number=1, repeat=3))


def mixed(length, rng):
    """200 marked pivots in each 1,000."""
    return rng.random(length) ** np.where(np.arange(length) % 1000 < 200, 0.5, 1)


def report(name, pivots, documents):
    length = len(pivots) // documents
    positions, bounds = np.arange(len(pivots)) % length, length * np.arange(documents + 1)
    evidence, chosen = Evidence(pivots, positions, bounds), np.arange(documents)

    def find():
        locate(evidence, chosen, evidence.counts, 4, log_level=math.log(0.01))

    testing, locating = seconds(lambda: auto(evidence)), seconds(find)
    tracemalloc.start()
    find()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"{name:24}{1e3 * testing:10.3f}{1e3 * locating:11.3f}{peak / 1e6:11.1f}")


def winmax_seconds(checkout, pivots):
    """WinMax as in WISER's repository, which tries every fifth window length at every place."""
    for unused in ("aligator_cpp", "aligator_cpp.aligator", "seedbs_cpp", "seedbs_cpp.seedbs"):
        sys.modules[unused] = MagicMock()
    sys.modules.setdefault("joblib", MagicMock())
    sys.path.insert(0, str(checkout / "scripts"))
    rng, detector = np.random.default_rng(0), import_module("detections").WinMaxDetector(0)
    # Its own clock leaves out the simulation of the null.
    return detector.detect(-np.log1p(-pivots), lambda shape, _: rng.exponential(size=shape))[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lengths", type=int, nargs="+", default=[200, 2000, 10**6, 10**7])
    parser.add_argument("--wiser", type=Path, help="a checkout of github.com/subroy13/WISER")
    parser.add_argument("--wiser-length", type=int, default=2000)
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    print(f"{'':24}{'auto, ms':>10}{'locate, ms':>11}{'locate, MB':>11}")
    report("1,000 answers of 200", rng.random(200_000) ** 0.5, 1000)
    for length in arguments.lengths:
        report(f"{length:,} tokens", mixed(length, rng), 1)
    if arguments.wiser:
        pivots = mixed(arguments.wiser_length, rng)
        ours, theirs = (
            seconds(lambda: stats.passages(pivots)),
            winmax_seconds(arguments.wiser, pivots),
        )
        print(f"passages {1e3 * ours:.3f} ms, WinMax {1e3 * theirs:.0f} ms: {theirs / ours:.0f}x")


if __name__ == "__main__":
    main()
