"""Per cent of answers that `auto` and the single tests detect: cut, edited, or in a long text."""

import argparse
import math
from collections import defaultdict

import numpy as np

from benchmarks.common import spliced
from pivotmark import Verifier
from pivotmark.stats.testing.registry import PIVOT_TESTS, resolve
from pivotmark.units.tokens import Tokenizer


def edited(ids, kind, rate, filler, rng):
    places = rng.choice(len(ids), round(rate * len(ids)), replace=False)
    fresh = rng.choice(filler, len(places))
    if kind == "deleted":
        return np.delete(ids, places)
    if kind == "inserted":
        return np.insert(ids, places, fresh)
    ids = ids.copy()
    ids[places] = fresh
    return ids


def cases(ids, long_texts, rng):
    """Named versions of one answer."""
    for length in (25, 50, 100, 200):
        yield f"first {length} tokens", ids[:length]
    human = long_texts[rng.integers(len(long_texts))][:5000]
    for kind in ("substituted", "inserted", "deleted"):
        for rate in (0.05, 0.1, 0.2, 0.3):
            yield f"{rate:.0%} {kind}", edited(ids, kind, rate, human, rng)
    yield "inside 5,000 human tokens", np.insert(human, rng.integers(len(human)), ids)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    spliced.add_arguments(parser)
    parser.add_argument("--tests", nargs="+", default=[t for t in PIVOT_TESTS if t != "auto"])
    parser.add_argument("--repeats", type=int, default=3, help="random versions of each answer")
    parser.add_argument("--alpha", type=float, default=1e-4)
    arguments = parser.parse_args()
    rng, groups = np.random.default_rng(0), spliced.answers_by_key(arguments)
    encode = Tokenizer.of(groups[0][0].vocabulary).encode
    long_texts = [encode([text]).ids for text in spliced.human_texts(arguments.data, ["long"])]
    long_texts = [ids for ids in long_texts if len(ids) >= 5000]
    tests = {name: resolve(name) for name in ("auto", "ars", *arguments.tests)}

    hits = defaultdict(lambda: defaultdict(list))
    for key, rows in groups:
        documents = defaultdict(list)
        for row in rows * arguments.repeats:
            for case, ids in cases(np.array(row["ids"]), long_texts, rng):
                documents[case].append(ids.tolist())
        for case, batch in documents.items():
            evidence = Verifier(key).evidence(batch)
            for name, test in tests.items():
                hits[case][name].extend(test(evidence).log_pvalue <= math.log(arguments.alpha))

    print(f"{'':28}{'auto':>6}{'ars':>6}  best single test")
    for case, by_test in hits.items():
        rates = {name: 100 * np.mean(found) for name, found in by_test.items()}
        own = rates.pop("auto")
        best = max(rates, key=rates.get)
        print(f"{case:28}{own:6.1f}{rates['ars']:6.1f}{rates[best]:6.1f} {best}")


if __name__ == "__main__":
    main()
