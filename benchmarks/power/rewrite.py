"""Rewrite the openings of human texts, and report detection and similarity."""

import argparse
import json
import random
from collections import Counter
from pathlib import Path

import numpy as np

from pivotmark import Key, Verifier
from pivotmark.cli.rewrite import EMBEDDING_MODEL, ENTAILMENT_MODEL
from pivotmark.rewrite.layout import paragraphs
from pivotmark.rewrite.manuscript import Manuscript
from pivotmark.rewrite.meaning import Meaning
from pivotmark.rewrite.rewriter import Effort, Rewriter
from pivotmark.rewrite.search import Search


def opening(text, words):
    """Whole paragraphs, up to the first that reaches this many words."""
    ends = (paragraph.end for paragraph in paragraphs(text))
    return text[: next((end for end in ends if len(text[:end].split()) >= words), None)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("human", type=Path, help="a folder with KIND.jsonl")
    parser.add_argument("--kinds", nargs="+", default=["news", "speech", "book", "manual"])
    parser.add_argument("--count", type=int, default=1, help="texts of each kind")
    parser.add_argument("--words", type=int, default=200)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--attempts", type=int, default=Effort().attempts)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--pairs", type=Path, help="a new file for each part and its paraphrase")
    args = parser.parse_args()
    rng, kinds, manuscripts = random.Random(args.seed), [], []
    for kind in args.kinds:
        with (args.human / f"{kind}.jsonl").open() as file:
            texts = [opening(json.loads(line)["text"], args.words) for line in file]
        fitting = [text for text in texts if args.words <= len(text.split()) < 1.3 * args.words]
        manuscripts += map(Manuscript, rng.sample(fitting, args.count))
        kinds += [kind] * args.count
    key = Key.new(args.model, settings={"secret": rng.randbytes(16).hex()})
    meaning = Meaning(EMBEDDING_MODEL, ENTAILMENT_MODEL)
    rewriter = Rewriter(key, Search(args.model, key), meaning, Effort(attempts=args.attempts))
    done = rewriter.rewrite(manuscripts)
    before = Verifier(key).check_many([manuscript.text for manuscript in manuscripts])

    print("kind    tokens  parts  changed  similarity  log10 p before  after  verdict")
    for kind, plain, each in zip(kinds, before, done, strict=True):
        found, result = each.similarities, each.result
        print(
            f"{kind:7} {result.tokens:6} {len(each.parts):6} {len(found):8} "
            f"{np.mean(found or [np.nan]):11.3f} {plain.log10_pvalue:15.1f} "
            f"{result.log10_pvalue:6.1f}  {result.verdict}"
        )
    parts = [part for each in done for part in each.parts]
    found = [similarity for each in done for similarity in each.similarities]
    print(f"similarity: mean {np.mean(found):.3f}, lowest {min(found):.3f}")
    print("attempts:", dict(Counter(a for part in parts for a in part.attempts).most_common()))
    if args.pairs:
        with args.pairs.open("x") as file:
            for part in parts:
                print(json.dumps({"original": part.original, "text": part.text}), file=file)


if __name__ == "__main__":
    main()
