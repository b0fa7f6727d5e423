"""Rewrite the openings of human texts under many keys, and count how many are detected.

Wordings owe nothing to the key, so they are asked for once and saved.
"""

import argparse
import json
import random
from collections import defaultdict
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

from pivotmark import Key, Verifier
from pivotmark.rewrite.defaults import EMBEDDING_MODEL, ENTAILMENT_MODEL
from pivotmark.rewrite.layout import paragraphs
from pivotmark.rewrite.manuscript import Manuscript
from pivotmark.rewrite.meaning import MeaningCheck
from pivotmark.rewrite.rewriter import Effort, Rewriter
from pivotmark.rewrite.wordings import wordings_from

KINDS = ["news", "speech", "book", "manual"]


def opening(text, words):
    """Whole paragraphs, up to the first that reaches this many words."""
    ends = (paragraph.end for paragraph in paragraphs(text))
    return text[: next((end for end in ends if len(text[:end].split()) >= words), None)]


def human_texts(folder):
    """Three of each kind, of 200 to 229 words. The first of each served to choose the settings."""
    rng, columns = random.Random(1), []
    for kind in KINDS:
        with (folder / f"{kind}.jsonl").open() as file:
            texts = [opening(json.loads(line)["text"], 200) for line in file]
        columns.append(rng.sample([text for text in texts if 200 <= len(text.split()) < 230], 3))
    return [text for row in zip(*columns, strict=True) for text in row]


class Saved:
    """Each sentence's wordings by attempt. Those that the file lacks are asked for and added."""

    def __init__(self, path, model, upstream):
        self._path, self._known = path, defaultdict(list)
        self._source = cache(lambda: wordings_from(model, upstream))
        for row in map(json.loads, path.read_text().splitlines() if path.exists() else []):
            self._known[row["original"]].append(row["wordings"])

    def replay(self):
        attempts = defaultdict(count)

        def wordings(sentence):
            attempt, known = next(attempts[sentence]), self._known[sentence]
            if attempt == len(known):
                known.append(self._source()(sentence))
                with self._path.open("a") as file:
                    print(json.dumps({"original": sentence, "wordings": known[-1]}), file=file)
            return known[attempt]

        return wordings


def numbered_key(number, tokenizer):
    return Key.new(tokenizer, settings={"secret": random.Random(number).randbytes(16).hex()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("human", type=Path, help="a folder with KIND.jsonl")
    parser.add_argument("wordings", type=Path, help="a file that keeps the model's wordings")
    parser.add_argument("--model")
    parser.add_argument("--upstream")
    parser.add_argument("--tokenizer", help="for keys on tokens")
    parser.add_argument("--texts", type=int, nargs=2, default=[4, 12], metavar=("FROM", "TO"))
    parser.add_argument("--keys", type=int, default=10)
    parser.add_argument("--attempts", type=int, default=Effort().attempts)
    parser.add_argument("--loose", action="store_true")
    parser.add_argument("--pairs", type=Path, help="a file for each changed part, to be labelled")
    args = parser.parse_args()
    texts = human_texts(args.human)[slice(*args.texts)]
    saved = Saved(args.wordings, args.model, args.upstream)
    compare = cache(MeaningCheck(EMBEDDING_MODEL, ENTAILMENT_MODEL).compare)
    effort = Effort(attempts=args.attempts, loose=args.loose)
    done, joined = [], []
    for key in (numbered_key(number, args.tokenizer) for number in range(args.keys)):
        own = [Rewriter(key, saved.replay(), compare, effort).rewrite(Manuscript(t)) for t in texts]
        done += own
        joined.append(Verifier(key).check("\n\n".join(each.text for each in own)))

    words = sum(len(text.split()) for text in texts)
    edits = sum(len(part.edits) for each in done for part in each.parts)
    rate = 100 * edits / words / args.keys
    print(f"{len(texts)} texts, {args.keys} keys; {rate:.1f} edits in 100 words")
    for name, results in (("each", [d.result for d in done]), (f"joined, {words} words", joined)):
        logs = np.array([result.log10_pvalue for result in results])
        print(
            f"{name}: median log10 p {np.median(logs):.1f}; of {len(logs)}, "
            f"{(logs <= -4).sum()} at 1e-4 and {(logs <= -2).sum()} at 1e-2"
        )
    others = (Verifier(numbered_key(-1 - n - args.keys, args.tokenizer)) for n in range(200))
    logs = np.array([r.log10_pvalue for v in others for r in v.check_many(d.text for d in done)])
    print(
        f"other keys: of {len(logs)}, {(logs <= -4).sum()} at 1e-4 and {(logs <= -2).sum()} at 1e-2"
    )
    if args.pairs:
        changed = {(p.original, p.text): p.edits for d in done for p in d.parts if p.edits}
        rows = ({"original": a, "text": b, "edits": edits} for (a, b), edits in changed.items())
        args.pairs.write_text("".join(f"{json.dumps(row)}\n" for row in rows))


if __name__ == "__main__":
    main()
