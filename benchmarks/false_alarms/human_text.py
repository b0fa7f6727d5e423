"""False alarms on human text over many keys: by kind of text, by test and by format.

A cell is the observed rate divided by the level, so it should be 1 or less. Documents under one
key share phrases and are not independent, so `*` marks a count over the level by more than
three standard errors, estimated from the spread between keys.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np

from pivotmark import Key, Verifier
from pivotmark.keys.engines import ENGINES
from pivotmark.stats.testing.registry import PIVOT_TESTS, resolve
from pivotmark.units.tokens import Tokenizer

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
LEVELS = (1e-2, 1e-3, 1e-4)
VARIANTS = {
    **{engine: {} for engine in ENGINES},
    "vllm, two keys": {"algorithm": "dual_key_gumbel"},
    "tensorrt-llm, two keys": {"algorithm": "gumbel_dual_key"},
    "textseal, two keys": {"watermark_type": "textseal"},
    "textseal, ngram 4": {"ngram": 4},
}


def human(data):
    return [json.loads(row) for file in sorted(data.glob("human/*.jsonl")) for row in file.open()]


def heading(title):
    print(f"\n{title:28}{'checks':>9}" + "".join(f"{level:>16.0e}" for level in LEVELS))


def report(name, log10_pvalues):
    """`log10_pvalues` is [keys, documents]."""
    cells = []
    for level in LEVELS:
        alarms = (np.asarray(log10_pvalues) <= np.log10(level)).sum(axis=1)
        expected = level * np.size(log10_pvalues)
        error = np.sqrt(max(alarms.var() * len(alarms), expected, 1))
        flag = "*" if alarms.sum() > expected + 3 * error else " "
        cells.append(f"{alarms.sum() / expected:7.2f}{flag}({alarms.sum():6})")
    print(f"{name:28}{np.size(log10_pvalues):9}{''.join(cells)}", flush=True)


def checked(key, documents, **options):
    return [result.log10_pvalue for result in Verifier(key, **options).check_many(documents)]


def by_kind(rows, keys):
    kinds, texts = np.array([row["kind"] for row in rows]), [row["text"] for row in rows]
    ids = token_rows(rows)
    for title, found in (
        ("ars, text as given", [checked(key, ids, test="ars") for key in keys]),
        ("defaults, with repair", [checked(key, texts) for key in keys]),
    ):
        heading(title)
        for kind in sorted(set(kinds)):
            report(kind, np.array(found)[:, kinds == kind])
        report("all", found)


def token_rows(rows):
    batch = Tokenizer.of(Key.new(TOKENIZER).vocabulary).encode([row["text"] for row in rows])
    return [batch[row] for row in range(len(batch))]


def by_test(rows, keys):
    heading("test, at 32 to 512 tokens")
    cut = [ids[: (32, 128, 512)[row % 3]] for row, ids in enumerate(token_rows(rows))]
    evidence = [Verifier(key).evidence(random.sample(cut, 100)) for key in keys]
    for test in PIVOT_TESTS:
        report(test, [resolve(test)(each).log_pvalue / np.log(10) for each in evidence])


def by_format(rows, count, long_count):
    ids = token_rows(rows)
    million, longest = np.concatenate(ids)[-1_000_000:], {}
    heading("format, default test")
    for name, settings in VARIANTS.items():
        options = {"engine": name.partition(",")[0], "device": "cpu", "settings": settings}
        keys = [Key.new(TOKENIZER, **options) for _ in range(count)]
        report(name, [checked(key, random.sample(ids, 100)) for key in keys])
        longest[name] = sorted(checked(key, [million])[0] for key in keys[:long_count])
    print("\np-values of a million-token document")
    for name, found in longest.items():
        print(f"{name:28}", " ".join(f"{10**each:.2f}" for each in found))


def beside_transformers(rows, count):
    from benchmarks.common import stock

    code = [ids[:400].tolist() for ids in token_rows([r for r in rows if r["kind"] == "code"])]
    theirs, ours = [], []
    for _ in range(count):
        key, detect, _ = stock.greenlist(None, 49_152, hashing_key=random.getrandbits(62) | 1)
        chosen = random.sample(code, 20)
        theirs.append(np.log10(np.maximum(detect(chosen), 1e-300)))
        ours.append(checked(key, chosen))
    heading("green list, source code")
    report("transformers", theirs)
    report("pivotmark", ours)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/")
    parser.add_argument("by", choices=("kind", "test", "format", "transformers"))
    parser.add_argument("--keys", type=int, default=200)
    parser.add_argument("--long-keys", type=int, default=5, help="for the million-token document")
    arguments = parser.parse_args()
    rows, count = human(arguments.data), arguments.keys
    if arguments.by == "format":
        by_format(rows, count, arguments.long_keys)
    elif arguments.by == "transformers":
        beside_transformers(rows, count)
    else:
        keys = [Key.new(TOKENIZER) for _ in range(count)]
        (by_kind if arguments.by == "kind" else by_test)(rows, keys)


if __name__ == "__main__":
    main()
