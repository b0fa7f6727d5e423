"""Detection of marked 300-residue designs, by context width, entropy, scheme and decoding order.

Designs are drawn from ESM-2's per-position probabilities for natural proteins, each under a key
of its own. Templates shorter than 300 residues are joined.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from scipy.special import entr, softmax

from benchmarks.common.scheme_answers import SCHEMES, fixed_key
from pivotmark import Verifier
from pivotmark.documents.inputs import read_inputs
from pivotmark.units.alphabet import NAMED

sys.path.append(str(Path(__file__).parents[2] / "examples"))
from protein_design import ORDERS, design, profiles

PROTEIN, LETTERS, LENGTH = "alphabet:protein", np.array(list(NAMED["protein"])), 300


def mutated(sequence, rate, rng):
    residues = np.array(list(sequence))
    for position in rng.choice(LENGTH, round(rate * LENGTH), replace=False):
        residues[position] = rng.choice(LETTERS[residues[position] != LETTERS])
    return "".join(residues)


def window(logits, rng):
    start = rng.integers(len(logits) - LENGTH + 1)
    return logits[start : start + LENGTH]


def detected(logits, count, scheme="gumbel", order="forward", **settings):
    """The percentage found as designed, and with 10% and 20% of the residues changed."""
    found = []
    for number in range(count):
        key, rng = fixed_key(PROTEIN, scheme, number, **settings), np.random.default_rng(number)
        sequence = design(key, window(logits, rng), ORDERS[order](LENGTH, rng), number)
        versions = [mutated(sequence, rate, rng) for rate in (0, 0.1, 0.2)]
        found.append([result.detected for result in Verifier(key).check_many(versions)])
    return " / ".join(f"{share:3.0f}" for share in 100 * np.mean(found, axis=0))


def false_alarms(sequences, keys):
    verifiers = (Verifier(fixed_key(PROTEIN, "gumbel", number)) for number in range(keys))
    logs = np.array([r.log10_pvalue for each in verifiers for r in each.check_many(sequences)])
    return f"{len(logs)} checks: {(logs <= -2).sum()} at 1e-2, {(logs <= -4).sum()} at 1e-4"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("templates", help="a FASTA file of natural proteins")
    parser.add_argument("--count", type=int, default=100, help="designs for each cell")
    parser.add_argument("--temperatures", type=float, nargs="+", default=[0.05, 0.1, 0.2, 0.3])
    args = parser.parse_args()
    templates = [document.text for document in read_inputs([args.templates])]
    logits, rng = np.concatenate(list(profiles(templates, LETTERS))), np.random.default_rng(0)

    print("Detected, %: as designed / 10% mutated / 20% mutated; by context width 1 to 5")
    for temperature in args.temperatures:
        entropy = entr(softmax(logits / temperature, axis=1)).sum(axis=1).mean()
        cells = (detected(logits / temperature, args.count, context_width=w) for w in range(1, 6))
        print(f"T={temperature:<4} {entropy:.2f} nats", *cells, sep=" | ", flush=True)
    print("At temperature 0.2")
    for order in ORDERS:
        print(f"{order:13}", detected(logits / 0.2, args.count, order=order), flush=True)
    for scheme in SCHEMES:
        if scheme != "watermax":
            print(f"{scheme:13}", detected(logits / 0.2, args.count, scheme), flush=True)

    print("False alarms")
    print("natural", false_alarms(templates, 2000))
    for temperature in (0.1, 0.5):
        noisy = (
            window(logits, rng) / temperature + rng.gumbel(size=(LENGTH, 20)) for _ in range(200)
        )
        print(
            f"T={temperature}", false_alarms(["".join(LETTERS[s.argmax(1)]) for s in noisy], 1000)
        )


if __name__ == "__main__":
    main()
