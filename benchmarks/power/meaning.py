"""What the mark on meaning finds, and does to the text, in benchmarks/make/meaning_answers.py's.

REWORDED has rows with an answer's `id`, its `paraphrase`, and one of `german`, `french`, `chinese`.
SAME has answers that were written with --same.
"""

import argparse
import json
from collections import defaultdict
from itertools import combinations

import numpy as np

from benchmarks.common.spliced import read_rows
from pivotmark import Key, Verifier
from pivotmark.lab.material.editing import windows, windows_kept
from pivotmark.lab.material.scoring import tokenizer_of
from pivotmark.stats.testing.sums import ars
from pivotmark.units.sentences import ENCODER, Sentences
from pivotmark.units.sentences.split import sentences_of

LANGUAGES = ("german", "french", "chinese")
LONG, PHRASE = 400, 4  # tokens


def key_of(row):
    return Key.from_json(json.dumps(row["key"]))


def grouped(rows, name):
    groups = defaultdict(list)
    for row in rows:
        groups[name(row)].append(row)
    return groups


def by_key(rows):
    return list(grouped(rows, lambda row: row["id"].rpartition("-")[0]).values())


def mean(values):
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1) / len(values) ** 0.5:.3f}"


def detection(label, pairs):
    if len(pairs) < 2:
        return
    found, normals = [], []
    for key, text in pairs:
        found.append((verifier := Verifier(key)).check(text).log10_pvalue)
        normals.append(ars(verifier.evidence([text])).statistic[0])
    hits = ", ".join(f"{np.sum(np.array(found) <= at)} at 1e{at}" for at in (-2, -4))
    print(f"{label}: of {len(found)}, {hits}; z on meaning {mean(normals)}", flush=True)


def tokens_needed(row):
    """The shortest beginning that is detected, in steps of 8 tokens."""
    verifier, decode = Verifier(key_of(row)), tokenizer_of(row["model"]).decode
    lengths = range(16, len(row["ids"]) + 8, 8)
    return next((n for n in lengths if verifier.check(decode(row["ids"][:n])).detected), np.inf)


def gist(text):
    directions = Sentences.of(**ENCODER).encoder.directions(sentences_of(text))
    total = np.concatenate(directions).sum(0)
    return total / np.linalg.norm(total)


def qualities(mark, rows):
    needed = np.quantile([tokens_needed(row) for row in rows], [0.5, 0.9], method="inverted_cdf")
    print(f"{mark}: {len(rows)} answers; tokens to detect 50% and 90%: {needed}")
    distinct = [len(windows(r["ids"], PHRASE)) / (len(r["ids"]) - PHRASE + 1) for r in rows]
    for name, values in {
        "ln perplexity": [row["surprisal"] for row in rows],
        "tokens": [len(row["ids"]) for row in rows],
        "distinct phrases": distinct,
        "cosine with the prompt": [gist(row["prompt"]) @ gist(row["text"]) for row in rows],
        "cosine of one key's answers to two prompts": [
            gist(one["text"]) @ gist(other["text"]) for one, other in by_key(rows)
        ],
    }.items():
        print(f"  {name}: {mean(values)}", flush=True)


def sameness(mark, rows):
    pairs = [list(combinations(own, 2)) for own in by_key(rows)]
    cosines = [np.mean([gist(a["text"]) @ gist(b["text"]) for a, b in own]) for own in pairs]
    shared = [np.mean([windows_kept(a["ids"], b["ids"], PHRASE) for a, b in own]) for own in pairs]
    print(f"{mark}, {len(pairs)} prompts: cosine {mean(cosines)}, shared phrases {mean(shared)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers")
    parser.add_argument("--reworded")
    parser.add_argument("--same")
    args = parser.parse_args()
    marks = grouped(read_rows(args.answers), lambda row: row["mark"])
    others = {row["id"]: row for row in read_rows(args.reworded)} if args.reworded else {}
    rows = [others.get(row["id"], {}) | row for row in marks["meaning"]]
    for row in rows:
        row["translation"] = next((row[name] for name in LANGUAGES if name in row), None)
    for version in ("text", "paraphrase", "translation", *LANGUAGES):
        own = [row for row in rows if row.get(version)]
        long = [row for row in own if len(row["ids"]) >= LONG]
        detection(f"{version}, {LONG} tokens or more", [(key_of(r), r[version]) for r in long])
        pairs = [p for p in by_key(own) if sum(len(row["ids"]) for row in p) >= 2 * LONG]
        joined = [(key_of(p[0]), "\n\n".join(row[version] for row in p)) for p in pairs]
        detection(f"{version}, two answers of {2 * LONG} tokens or more together", joined)
    for mark, own in marks.items():
        qualities(mark, own)
    for mark, own in grouped(
        read_rows(args.same) if args.same else [], lambda r: r["mark"]
    ).items():
        sameness(mark, own)


if __name__ == "__main__":
    main()
