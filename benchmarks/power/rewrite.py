"""Rewrite texts of about 200 words under many keys, and count how many are detected.

Wordings owe nothing to the key, so they are asked for once and saved.
"""

import argparse
import json
import random
import re
from collections import defaultdict
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

from pivotmark import Key, Verifier
from pivotmark.rewrite.defaults import EMBEDDING_MODEL, ENTAILMENT_MODEL
from pivotmark.rewrite.fixed import QUOTATION
from pivotmark.rewrite.layout import paragraphs
from pivotmark.rewrite.manuscript import Manuscript
from pivotmark.rewrite.meaning import MeaningCheck
from pivotmark.rewrite.rewriter import Effort, Judges, Rewriter
from pivotmark.rewrite.risk import Risks
from pivotmark.rewrite.wordings import wordings_from

KINDS = ["news", "speech", "book", "manual"]


def opening(text, words):
    """Whole paragraphs, up to the first that reaches this many words."""
    ends = (paragraph.end for paragraph in paragraphs(text))
    return text[: next((end for end in ends if len(text[:end].split()) >= words), None)]


def human_texts(folder, kind, seed):
    """Of 200 to 259 words."""
    with (folder / f"{kind}.jsonl").open() as file:
        texts = [opening(json.loads(line)["text"], 200) for line in file]
    fitting = [text for text in texts if 200 <= len(text.split()) < 260]
    return random.Random(seed).sample(fitting, len(fitting))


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


def changed(text, count, rng):
    words = text.split()
    for at in rng.sample(range(len(words)), count):
        words[at] = "changed"
    return " ".join(words)


def free_words(done):
    return sum(len(QUOTATION.sub("", part.original).split()) for part in done.parts)


def report(name, done):
    logs = np.array([each.result.log10_pvalue for each in done])
    edits = sum(len(part.edits) for each in done for part in each.parts)
    print(
        f"{name}: {(logs <= -4).sum()} of {len(logs)} detected, median log10 p "
        f"{np.median(logs):.1f}, {100 * edits / sum(len(d.text.split()) for d in done):.1f} edits "
        "in 100 words"
    )


def report_damage(keyed):
    rng = random.Random(0)
    damages = {
        "upper case, without punctuation": lambda text: re.sub("[,.;:!?] ", " ", text).upper(),
        "one word changed": lambda text: changed(text, 1, rng),
        "three words changed": lambda text: changed(text, 3, rng),
        "the first quarter cut": lambda text: text[len(text) // 4 :],
    }
    found = [(Verifier(key), done.text) for key, done in keyed if done.result.detected]
    for name, damage in damages.items():
        still = sum(verifier.check(damage(text)).detected for verifier, text in found)
        print(f"{name}: {still} of {len(found)} still detected")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("human", type=Path, help="a folder with KIND.jsonl")
    parser.add_argument("--answers", type=Path, help="JSON Lines with the `text` of chat answers")
    parser.add_argument("--wordings", type=Path, help="a file that keeps a model's wordings")
    parser.add_argument("--model")
    parser.add_argument("--upstream")
    parser.add_argument("--tokenizer", help="for keys on tokens")
    parser.add_argument("--texts", type=int, default=10, help="of each kind")
    parser.add_argument("--seed", type=int, default=5, help="for the choice of texts")
    parser.add_argument("--keys", type=int, default=3, help="for each text")
    parser.add_argument("--attempts", type=int, default=Effort().attempts)
    parser.add_argument("--max-risk", type=float, default=Effort().most_risk)
    parser.add_argument("--pairs", type=Path, help="a file for each changed part, to be labelled")
    args = parser.parse_args()
    texts = {kind: human_texts(args.human, kind, args.seed) for kind in KINDS}
    if args.answers:
        texts["chat"] = [json.loads(row)["text"] for row in args.answers.read_text().splitlines()]
    saved = args.wordings and Saved(args.wordings, args.model, args.upstream)
    judges = Judges(Risks(), cache(MeaningCheck(EMBEDDING_MODEL, ENTAILMENT_MODEL).compare))
    effort, numbers, keyed = Effort(args.attempts, args.max_risk), count(), []
    for kind, own in texts.items():
        first = len(keyed)
        for text in own[: args.texts] * args.keys:
            key = numbered_key(next(numbers), args.tokenizer)
            rewriter = Rewriter(key, Manuscript(text), judges, effort)
            keyed.append((key, rewriter.rewrite(saved and saved.replay())))
        report(kind, [done for _, done in keyed[first:]])
    done = [done for _, done in keyed]
    report("all", done)
    report("with 180 words outside quotations and code", [d for d in done if free_words(d) >= 180])
    report_damage(keyed)
    others = (Verifier(numbered_key(next(numbers), args.tokenizer)) for _ in range(200))
    logs = np.array([r.log10_pvalue for v in others for r in v.check_many(d.text for d in done)])
    print(
        f"other keys: of {len(logs)}, {(logs <= -4).sum()} at 1e-4 and {(logs <= -2).sum()} at 1e-2"
    )
    if args.pairs:
        pairs = {(p.original, p.text): p.edits for d in done for p in d.parts if p.edits}
        rows = ({"original": a, "text": b, "edits": edits} for (a, b), edits in pairs.items())
        args.pairs.write_text("".join(f"{json.dumps(row)}\n" for row in rows))


if __name__ == "__main__":
    main()
