"""Mean absolute error of the share estimators on the edited texts of arXiv 2506.22343."""

import argparse
from pathlib import Path

import numpy as np

from pivotmark import stats

DELTAS = (0.1, 0.01, 0.001)


def errors(texts, reference):
    """Over pairs of pivots and their true share. As in the paper, `initial` gets its best delta."""

    def error(method, delta=0.1):
        estimates = [stats.share(y, method, reference, delta=delta).estimate for y, _ in texts]
        return np.abs(np.subtract(estimates, [truth for _, truth in texts])).mean()

    return min(error("initial", delta) for delta in DELTAS), error("refined"), error("optimal")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds pivots/")
    folder = parser.parse_args().data / "pivots"
    whole = np.load(folder / "detect_gumbel_opt1.3b_t1.npz")
    # The edited texts come from the first 200 rows.
    reference = whole["y"][200:][whole["first_pair"][200:]]
    print(f"{'':16}{'initial':>9}{'refined':>9}{'optimal':>9}")
    for kind in ("sub", "ins", "del"):
        sample = np.load(folder / f"proportion_{kind}_opt1.3b_t1.npz")
        y, truth, first = sample["y"], sample["watermarked"], sample["first_pair"]
        levels = [np.s_[:, level] for level in range(y.shape[1])]
        for name, parts in (("pooled", levels), ("per text", np.ndindex(y.shape[:2]))):
            texts = [(y[part][first[part]], truth[part][first[part]].mean()) for part in parts]
            print(f"{kind} {name:12}", *(f"{e:8.4f}" for e in errors(texts, reference)))


if __name__ == "__main__":
    main()
