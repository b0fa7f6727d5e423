"""What the free opening costs: answers' stored probabilities, replayed under many keys.

Given the emitted token's probability q, a keyed step's pivot is exactly U**q.
"""

import argparse
import json

import numpy as np

from pivotmark.generate.sampler import FREE_BITS
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.testing.registry import resolve

WIDTH, REPLAYS = 4, 50


def detected(answers, length, free_bits, rng):
    rows = []
    for answer in answers:
        probs, ids = np.array(answer["probs"][:length]), answer["ids"]
        keyed = np.cumsum(-np.log2(probs)) + np.log2(probs) >= free_bits
        new = list(
            {
                tuple(ids[at - WIDTH : at]): at for at in range(len(probs) - 1, WIDTH - 1, -1)
            }.values()
        )
        rows += list(
            rng.random((REPLAYS, len(new))) ** np.where(keyed, probs, 1)[np.sort(new).astype(int)]
        )
    pivots, bounds = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    outcome = resolve("auto")(Evidence(pivots, np.arange(len(pivots)), bounds))
    return np.mean(outcome.log_pvalue <= np.log(1e-4))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", type=open, help="from make/fresh_answers.py")
    answers, rng = list(map(json.loads, parser.parse_args().answers)), np.random.default_rng(0)
    for length in (50, 100, 200):
        rates = [detected(answers, length, bits, rng) for bits in (0, FREE_BITS)]
        print(
            f"{length} tokens: {rates[0]:.1%} detected with no free opening, {rates[1]:.1%} with it"
        )


if __name__ == "__main__":
    main()
