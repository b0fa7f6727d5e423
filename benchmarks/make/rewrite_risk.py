"""Fit the network that gives each edit of a rewrite its risk.

GRADED is JSON Lines, a row for each sentence: `before` (the text that leads up to it), `original`,
`wordings` (a model's, or none) and `grades`, a list of [start, end, old, new, grade]. A grade is
"ok", "slip" (it says the same, badly) or "wrong". Edits without a grade take no part.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import torch

from pivotmark.assist.weights import layer
from pivotmark.rewrite.edits import Edit
from pivotmark.rewrite.offers import offers
from pivotmark.rewrite.risk import GRADES, WEIGHTS, Risks

UNITS, NETWORKS, DECAY, STEPS = 16, 4, 2e-3, 400


def examples(path):
    risks, features, grades = Risks(), [], []
    for row in map(json.loads, path.read_text().splitlines()):
        graded = {Edit(*edit): grade for *edit, grade in row["grades"]}
        offered = offers(row["original"], row["wordings"])
        if own := {edit: offered[edit] for edit in graded if edit in offered}:
            features.append(risks.features(row["before"], row["original"], own))
            grades += [GRADES.index(graded[edit]) for edit in own]
    return np.concatenate(features), np.array(grades)


def fitted(features, grades):
    """Several small networks as one, which averages their scores. It takes features as they are."""
    mean, spread = features.mean(0), features.std(0) + 1e-6
    inputs = torch.tensor((features - mean) / spread, dtype=torch.float32)
    hidden, heads = zip(
        *(_one(inputs, torch.tensor(grades), n) for n in range(NETWORKS)), strict=True
    )
    hidden = np.column_stack(hidden)
    hidden[:-1] /= spread[:, None]
    hidden[-1] -= mean @ hidden[:-1]
    head = np.vstack([*(each[:-1] for each in heads), sum(each[-1] for each in heads)])
    return {"hidden": hidden, "grades": head / NETWORKS}


def _one(inputs, grades, seed):
    torch.manual_seed(seed)
    shapes = (inputs.shape[1] + 1, UNITS), (UNITS + 1, len(GRADES))
    hidden, head = weights = [(0.1 * torch.randn(shape)).requires_grad_() for shape in shapes]
    optimizer = torch.optim.Adam(weights, 0.02, weight_decay=DECAY)
    for _ in range(STEPS):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(
            layer(layer(inputs, hidden).tanh(), head), grades
        ).backward()
        optimizer.step()
    return hidden.detach().numpy(), head.detach().numpy()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graded", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS)
    args = parser.parse_args()
    np.savez_compressed(args.output, **fitted(*examples(args.graded)))


if __name__ == "__main__":
    main()
