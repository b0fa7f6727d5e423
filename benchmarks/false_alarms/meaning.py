"""False alarms of the mark on meaning alone, over keys and for each key, on texts of one topic."""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import binom

from benchmarks.common.spliced import human_texts
from pivotmark import Key
from pivotmark.stats.testing.registry import resolve

KINDS, LEVELS = ("manual", "legal", "speech", "book"), (1e-2, 1e-3, 1e-4)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/")
    parser.add_argument("--texts", type=int, default=100, help="of each kind")
    parser.add_argument("--characters", type=int, default=1200)
    parser.add_argument("--keys", type=int, default=300)
    args = parser.parse_args()
    rng, test = np.random.default_rng(0), resolve("auto")
    secrets = [rng.bytes(16).hex() for _ in range(args.keys)]
    keys = [Key.new(scheme="meaning", settings={"secret": secret}) for secret in secrets]
    for kind in KINDS:
        texts = [text[: args.characters] for text in human_texts(args.data, [kind])[: args.texts]]
        batch = keys[0].unit.encode(texts)
        pvalues = np.exp([test(key.scheme.evidence(batch)).log_pvalue for key in keys])
        overall = ", ".join(f"{np.mean(pvalues <= at):.5f} at {at:g}" for at in LEVELS)
        print(f"{kind}: {len(texts)} texts, {len(keys)} keys: {overall}")
        for level in (LEVELS[0], LEVELS[-1]):
            alarms = np.quantile((pvalues <= level).sum(1), [0.5, 0.95, 1], method="higher")
            apart = binom.ppf([0.5, 0.95, 1 - 1 / len(keys)], len(texts), level)
            print(f"  alarms at {level:g} of the median, 95th and worst key: {alarms}", end="")
            print(f"; of independent texts: {apart}", flush=True)


if __name__ == "__main__":
    main()
