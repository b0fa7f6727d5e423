"""How many answers stay detected under changes that leave the words readable, and false alarms.

DATA holds `marked/` and `human/`.
"""

import argparse
from itertools import cycle
from pathlib import Path

import numpy as np

import pivotmark
from benchmarks.common.changes import CHANGES
from benchmarks.common.spliced import read_rows

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
SETTINGS = {"algorithm": "gumbel", "key": 20270101, "context_width": 4}
LEVELS = (-2, -3, -4)  # in log10
CHANGED_LENGTH = 1200  # characters of each human text


def vllm_key(**settings):
    return pivotmark.Key.from_engine("vllm", SETTINGS | settings, tokenizer=TOKENIZER)


def log10_pvalues(verifier, texts):
    return np.array([result.log10_pvalue or 0.0 for result in verifier.check_many(texts)])


def show_evidence_kept(texts, variants):
    """`variants` yields a name and the texts as they are after that change."""
    verifiers = [pivotmark.Verifier(vllm_key(), repair=repair) for repair in (False, True)]
    clean, repaired = (log10_pvalues(verifier, texts) for verifier in verifiers)
    print(f"Clean text: {sum(clean <= -4)} detected, median log10 p {np.median(clean):.1f}")
    print(f"Repair loses at most {max(repaired - clean):.2f}")
    print(f"{'Detected, and share of the median log p kept':45}{'as given':>10}{'repaired':>10}")
    for name, changed in variants:
        found = [log10_pvalues(verifier, changed) for verifier in verifiers]
        cells = (f"{sum(p <= -4):5}{np.median(p) / np.median(clean):5.0%}" for p in found)
        print(f"{name:45}", *cells, sep="", flush=True)


def show_false_alarms(folder, keys):
    """Human texts as they stand, and with each change in turn, which gives them more readings."""
    texts = [row["text"] for path in sorted(folder.glob("*.jsonl")) for row in read_rows(path)]
    changed = [
        change(text[:CHANGED_LENGTH]) for text, change in zip(texts, cycle(CHANGES.values()))
    ]
    for name, corpus in {"as they stand": texts, "changed": changed}.items():
        verifiers = (pivotmark.Verifier(vllm_key(key=number + 1)) for number in range(keys))
        found = np.array([log10_pvalues(verifier, corpus) for verifier in verifiers])
        rates = (f"{(found <= level).sum()} at 1e{level}" for level in LEVELS)
        print(f"False alarms in {found.size:,} checks of human texts, {name}:", ", ".join(rates))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--answers", default="dev_t07.jsonl", help="a file in DATA/marked")
    parser.add_argument("--keys", type=int, default=50, help="keys for false alarms; 0 for none")
    args = parser.parse_args()
    texts = [row["text"] for row in read_rows(args.data / "marked" / args.answers)]
    show_evidence_kept(texts, ((name, list(map(f, texts))) for name, f in CHANGES.items()))
    if args.keys:
        show_false_alarms(args.data / "human", args.keys)


if __name__ == "__main__":
    main()
