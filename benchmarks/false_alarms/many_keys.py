"""How often a wrong key is named among many, and how well two keys' passages are told apart.

The second table needs --answers, whose rows are marked under several keys.
"""

import argparse
import math

import numpy as np

from benchmarks.common.spliced import add_arguments, answers_by_key, excerpt, human_texts
from pivotmark import Key, Verifier

LEVELS = (0.1, 0.01, 1e-4)
LAYOUTS = ("AB", "ABA", "hAhBh")  # answers under keys A and B, and human text


def strangers(count, tokenizer, rng):
    return [
        Key.new(tokenizer, name=f"stranger-{n}", settings={"secret": rng.bytes(16).hex()})
        for n in range(count)
    ]


def wrong_keys(groups, humans, arguments, rng):
    """Each round has fresh wrong keys and human pages."""
    found, wrong, alarms = (np.zeros(len(LEVELS)) for _ in range(3))
    for _ in range(arguments.rounds):
        others = strangers(arguments.keys - 1, arguments.tokenizer, rng)
        for key, rows in groups:
            pages = [excerpt(humans, 2700, rng) for _ in rows]
            for index, level in enumerate(LEVELS):
                verifier = Verifier([key, *others], alpha=level)
                for result in verifier.check_many([row["text"] for row in rows]):
                    named = {passage.key for passage in result.passages}
                    found[index] += key.name in named
                    wrong[index] += bool(named - {key.name})
                alarms[index] += sum(result.detected for result in verifier.check_many(pages))
    count = arguments.rounds * sum(len(rows) for _, rows in groups)
    print(f"{count} answers and as many human pages, each against {arguments.keys} keys")
    print("level   right key named  wrong key named  human page detected")
    for level, *counts in zip(LEVELS, found, wrong, alarms, strict=True):
        print(f"{level:<6}  {counts[0]:15.0f}  {counts[1]:15.0f}  {counts[2]:19.0f}")


def two_keys(groups, humans, rng):
    print("\nlayout  documents  both named  then: IoU per key  overlap  share error")
    for layout in LAYOUTS:
        scores = []
        for (a, a_rows), (b, b_rows) in zip(groups, groups[1:] + groups[:1], strict=True):
            words = a_rows[0]["text"].strip().split(" ")
            halves = [" ".join(half) for half in np.array_split(words, layout.count("A"))]
            sources = {"A": halves, "B": [b_rows[0]["text"].strip()]}
            sources["h"] = [excerpt(humans, 800, rng) for _ in range(3)]
            parts = [sources[letter].pop(0) + "\n\n" for letter in layout]
            truth = np.repeat(list(layout), [len(part) for part in parts])
            verifier = Verifier([a, b])
            result = verifier.check("".join(parts))
            if len({passage.key for passage in result.passages}) < 2:
                continue
            found = {name: np.zeros(len(truth), bool) for name in "AB"}
            for passage in result.passages:
                found["AB"[passage.key == b.name]][passage.start : passage.end] = True
            ious = [(f & (truth == n)).sum() / (f | (truth == n)).sum() for n, f in found.items()]
            tokens = np.array([result.tokens for result in verifier.check_many(parts)])
            share = tokens[np.array(list(layout)) != "h"].sum() / tokens.sum()
            overlap = (found["A"] & found["B"]).any()
            scores.append((np.mean(ious), overlap, abs(result.share.estimate - share)))
        iou, overlap, error = np.mean(scores, axis=0) if scores else [math.nan] * 3
        print(f"{layout:6}  {len(groups):9}  {len(scores):10}  {iou:17.3f}  {overlap:7.0%}", end="")
        print(f"  {error:11.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--keys", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3, help="of the first table; 0 skips it")
    arguments = parser.parse_args()
    groups, humans = answers_by_key(arguments), human_texts(arguments.data)
    if arguments.rounds:
        wrong_keys(groups, humans, arguments, np.random.default_rng(0))
    if len(groups) > 1:
        two_keys(groups, humans, np.random.default_rng(1))


if __name__ == "__main__":
    main()
