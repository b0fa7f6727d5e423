"""How often a payload is wrong, against its bound, in replays of make/payload_answers.py's answers.

A value is wrong if it was written nowhere in the document.
"""

import argparse

import numpy as np

from benchmarks.power.payload import distributions, likeliest, load, marked_steps
from pivotmark.stats.evidence import LARGEST_LOG10_ERROR

UNMARKED = np.ones((1, 1))  # a certain token carries nothing
# name: (bits, the length of each answer, answers, unmarked tokens on either side)
CASES = {
    "16 bits, 60 tokens": (16, 60, 1, 0),
    "32 bits, 150 tokens": (32, 150, 1, 0),
    "16 bits, two payloads of 100 tokens": (16, 100, 2, 0),
    "32 bits, two payloads of 300 tokens": (32, 300, 2, 0),
    "16 bits, 300 among 5,000 unmarked": (16, 300, 1, 2500),
}
LOG10_BOUNDS = (-1, -2, LARGEST_LOG10_ERROR)


def trial(answers, bits, count, around, rng):
    payloads = rng.integers(2**bits, size=count).tolist()
    pieces = [marked_steps(answers[rng.integers(len(answers))], bits, p, rng) for p in payloads]
    if around:
        before, after = (marked_steps(UNMARKED.repeat(around, 0), bits, 0, rng) for _ in range(2))
        pieces = [before, *pieces, after]
    found = likeliest(pieces, bits)
    return found.value in payloads, found.log10_error


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers")
    parser.add_argument("--trials", type=int, default=2000)
    args = parser.parse_args()
    rows, rng = load(args.answers), np.random.default_rng(0)
    print(f"{'':36} reported right", *(f"wrong at 1e{bound}" for bound in LOG10_BOUNDS), sep="  ")
    for name, (bits, length, count, around) in CASES.items():
        answers = distributions(rows, length)
        trials = [trial(answers, bits, count, around, rng) for _ in range(args.trials)]
        right, errors = map(np.array, zip(*trials, strict=True))
        wrong = (f"{(~right & (errors <= bound)).mean():13.2%}" for bound in LOG10_BOUNDS)
        reported = (right & (errors <= LARGEST_LOG10_ERROR)).mean()
        print(f"{name:36} {reported:14.1%}", *wrong, sep="  ", flush=True)


if __name__ == "__main__":
    main()
