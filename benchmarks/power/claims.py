"""What a result claims beyond its verdict: sentences, the share of a long text, and misses."""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.common import spliced
from pivotmark import Key, Verifier
from pivotmark.stats.testing.misses import ORDINARY, PREDICTABLE, miss_chance

SENTENCE = re.compile(r"[A-Z][^.!?\n]{30,250}[.!?](?=\s)")
LENGTHS = (25, 40, 60, 90, 130)  # words


def answer_sets(arguments):
    """By name: the surprisal that is forecast, and pairs of a key and an answer."""
    key = Key.from_engine("vllm", {"key": spliced.DATA_KEY}, tokenizer=spliced.TOKENIZER)
    sets = {}
    for name, surprisal in (("dev_t07", ORDINARY), ("dev_t03", PREDICTABLE)):
        rows = spliced.read_rows(arguments.data / f"marked/{name}.jsonl")
        sets[name] = surprisal, [(key, row["text"]) for row in rows]
    for row in spliced.read_rows(arguments.answers) if arguments.answers else ():
        if row["mark"] != "none" and row["language"] == "English" and "SmolLM" in row["model"]:
            pairs = sets.setdefault(f"fresh, on {row['mark']}", (ORDINARY, []))[1]
            pairs.append((Key.from_json(json.dumps(row["key"])), row["text"]))
    return sets


def claimed(result, start, end):
    """Whether most of a stretch is in a passage, and not unproven."""

    def inside(spans):
        return sum(max(min(end, span.end) - max(start, span.start), 0) for span in spans)

    passage = inside(result.passages)
    return passage > (end - start) / 2, passage - inside(result.unproven) > (end - start) / 2


def insertions(pairs, humans, rng, repeats=5):
    human, true = [], []
    for key, answer in pairs:
        own, verifier = list(SENTENCE.finditer(answer)), Verifier(key)
        for _ in range(repeats if len(own) > 1 else 0):
            at, added = own[rng.integers(1, len(own))].start(), humans[rng.integers(len(humans))]
            result = verifier.check(f"{answer[:at]}{added} {answer[at:]}")
            if result.detected:
                human.append(claimed(result, at, at + len(added)))
                shifts = [(len(added) + 1) * (each.start() >= at) for each in own]
                true += [
                    claimed(result, each.start() + shift, each.end() + shift)
                    for each, shift in zip(own, shifts, strict=True)
                ]
    return human, true


def long_texts(pairs, texts, rng, words=16_000):
    rows = []
    for key, answer in pairs[:40]:
        filler = "\n\n".join(texts[n] for n in rng.choice(len(texts), 80, replace=False)).split(" ")
        cut = rng.integers(words)
        humans = " ".join(filler[:cut]), " ".join(filler[cut:words])
        text, ((start, end),) = spliced.splice(humans, [answer], "\n\n")
        if share := Verifier(key).check(text).share:
            truth = (end - start) / len(text)
            rows.append((truth, *share, share.low <= truth <= share.high))
    return rows


def misses(pairs, surprisal):
    found = defaultdict(list)
    for key, answer in pairs:
        words, verifier = answer.split(" "), Verifier(key)
        for length in (length for length in LENGTHS if length <= len(words)):
            result = verifier.check(" ".join(words[:length]))
            forecast = miss_chance(key.scheme.marked, result.scored_tokens, 1e-4, surprisal)
            found[length].append((forecast, not result.detected))
    return [np.mean(found[length], axis=0) for length in LENGTHS]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/ and marked/")
    parser.add_argument("--answers", type=Path, help="from benchmarks.make.word_answers")
    arguments = parser.parse_args()
    rng, sets = np.random.default_rng(0), answer_sets(arguments)
    texts = spliced.human_texts(arguments.data)
    humans = [sentence for text in texts for sentence in SENTENCE.findall(text)]
    for name, (surprisal, pairs) in sets.items():
        print(f"{name}: {len(pairs)} answers")
        forecasts = zip(LENGTHS, misses(pairs, surprisal), strict=True)
        print("  forecast/missed", *(f"{n} words {f:.0%}/{m:.0%};" for n, (f, m) in forecasts))
        if surprisal == PREDICTABLE:  # too few are detected
            continue
        human, true = insertions(pairs, humans, rng)
        for kind, rows in (("inserted human", human), ("the model's", true)):
            inside, proven = np.mean(rows, axis=0)
            print(
                f"  {len(rows)} {kind} sentences: {inside:.1%} in a passage, {proven:.1%} claimed"
            )
        rows = long_texts(pairs, texts, rng)
        truth, estimate, low, high, covers = np.mean(rows, axis=0)
        print(
            f"  in 16,000 words, {len(rows)} detected: truth {truth:.1%}, share {estimate:.1%} "
            f"({low:.1%} to {high:.1%}), covers {covers:.0%}"
        )


if __name__ == "__main__":
    main()
