"""False alarms of keys on words in each kind of human text: over all keys, and for each key.

Texts share phrases, and so share luck under one key. A few documents cannot show one key's rate at
1e-4, so that is worked out: the correlation of two documents' sums is their share of common pivots,
and each key's rate follows from normal sums with that correlation. `auto` gives the sums part of
the level, by length, and the rest to a search for passages, which is taken to use all of its own.
Counts at 0.05 and 0.01 stand beside it, with those of documents that share nothing.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import binom, norm

from benchmarks.common.spliced import human_texts
from pivotmark import Key
from pivotmark.randomness.steps import pair_identity
from pivotmark.stats.testing.auto import auto, passage_weight
from pivotmark.units.words import WORDS

LEVELS = (0.05, 0.01, 1e-3, 1e-4)


def correlation(steps):
    counts = np.diff(steps.bounds)
    _, which = np.unique(steps.map(pair_identity), return_inverse=True)
    totals, n = np.bincount(which, np.repeat(counts, counts) ** -0.5), np.count_nonzero(counts)
    return ((totals**2).sum() - n) / (n * (n - 1))


def rate_of_key(rho, level, quantile=0.95):
    return norm.sf((norm.isf(level) - rho**0.5 * norm.ppf(quantile)) / (1 - rho) ** 0.5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/")
    parser.add_argument("--keys", type=int, default=300)
    parser.add_argument("--width", type=int, default=2)
    parser.add_argument("--seals", action="store_true", help="in place of the mark on words")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    secrets = (rng.bytes(16).hex() for _ in range(args.keys))
    keys = [Key.new(settings={"secret": each, "context_width": args.width}) for each in secrets]
    keys = [key.seals for key in keys] if args.seals else keys
    print(f"{'':15}{'checks':>8}  rate / level at {LEVELS}; keys within twice 0.05 (and with")
    print(
        f"{'':25}nothing shared); correlation; the 95th percentile key's rate / 1e-4, auto and ars"
    )
    for kind in sorted(path.stem for path in args.data.glob("human/*.jsonl")):
        batch = WORDS.encode(human_texts(args.data, [kind]))
        steps = keys[0].scheme.source.steps(batch)
        pvalues = np.exp([auto(key.scheme.evidence(batch)).log_pvalue for key in keys])
        rates = "".join(f"{np.mean(pvalues <= level) / level:6.2f}" for level in LEVELS)
        within = np.mean((pvalues <= 0.05).mean(axis=1) <= 0.1)
        ideal = binom.cdf(len(batch) // 10, len(batch), 0.05)
        rho = correlation(steps)
        passages = passage_weight(np.diff(steps.bounds), WORDS.scale.long)
        of_auto = np.mean(rate_of_key(rho, (1 - passages) * 1e-4) / 1e-4 + passages)
        print(
            f"{kind:15}{pvalues.size:8}{rates}{within:7.1%} ({ideal:.1%}){rho:7.3f}"
            f"{of_auto:6.2f}{rate_of_key(rho, 1e-4) / 1e-4:6.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
