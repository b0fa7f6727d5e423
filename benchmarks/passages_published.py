"""Mean overlap with the true passages on WISER's data, and how often unmarked pivots show one."""

import argparse
from pathlib import Path

import numpy as np

from pivotmark import stats
from pivotmark.stats import marked

METHODS = ("auto", "aol", "seedbs")


def uniform_pivots(sample, rng):
    if "green" in sample:
        green = sample["green"]
        ties = rng.random(green.shape)
        return np.where(green, 1 - ties / 4, 3 * ties / 4), marked.green_list(0.25, 2.0)
    if "d" in sample:
        return (1 - sample["d"].astype(float)) ** 2, marked.INVERSE
    return -np.expm1(-sample["score"].astype(float)), marked.GUMBEL


def overlap(found, truth, length):
    masks = np.zeros((2, length), bool)
    for mask, spans in zip(masks, (found, truth), strict=True):
        for start, end, *_ in spans:
            mask[start:end] = True
    return masks.all(axis=0).sum() / masks.any(axis=0).sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds pivots/")
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--alpha", type=float, default=1e-4)
    parser.add_argument("--nulls", type=int, default=1000, help="unmarked texts, checked at 0.05")
    arguments = parser.parse_args()
    rng, methods = np.random.default_rng(0), arguments.methods
    print(f"{'':28}", *(f"{method:>7}" for method in methods))
    for path in sorted((arguments.data / "pivots").glob("locate_*.npz")):
        sample = dict(np.load(path))
        texts, law = uniform_pivots(sample, rng)
        cells = []
        for method in methods:
            found = [stats.passages(y, method, alpha=arguments.alpha, marked=law) for y in texts]
            cells.append(np.mean([overlap(f, sample["spans"], texts.shape[1]) for f in found]))
        print(f"{path.stem.removeprefix('locate_'):28}", *(f"{cell:7.3f}" for cell in cells))
    nulls = rng.random((arguments.nulls, 500))
    alarms = [np.mean([bool(stats.passages(y, m, alpha=0.05)) for y in nulls]) for m in methods]
    print(f"{'alarms at level 0.05':28}", *(f"{rate:7.3f}" for rate in alarms))


if __name__ == "__main__":
    main()
