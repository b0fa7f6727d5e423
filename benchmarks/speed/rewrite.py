"""How long rewriting takes without a chat model, and whether a long text's pages stand alone."""

import argparse
import resource
import time
from pathlib import Path

from benchmarks.common.spliced import human_texts
from benchmarks.common.timing import use_one_core
from benchmarks.power.rewrite import numbered_key, opening
from pivotmark import Verifier
from pivotmark.rewrite.defaults import EMBEDDING_MODEL, ENTAILMENT_MODEL
from pivotmark.rewrite.manuscript import Manuscript
from pivotmark.rewrite.meaning import MeaningCheck
from pivotmark.rewrite.rewriter import Effort, Judges, Rewriter
from pivotmark.rewrite.risk import Risks

PAGE = 500  # words


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/")
    parser.add_argument("--words", type=int, nargs="+", default=[200, 4000])
    args = parser.parse_args()
    use_one_core()
    start, key = time.perf_counter(), numbered_key(0, None)
    judges = Judges(Risks(), MeaningCheck(EMBEDDING_MODEL, ENTAILMENT_MODEL).compare)
    print(f"loading the models: {time.perf_counter() - start:.1f} s")
    speeches = human_texts(args.data, ["speech"])
    for number, count in enumerate(args.words):
        text, start = opening("\n\n".join(speeches[number::7]), count), time.perf_counter()
        done = Rewriter(key, Manuscript(text), judges, Effort()).rewrite(None)
        seconds, words = time.perf_counter() - start, done.text.split()
        pages = [" ".join(words[at : at + PAGE]) for at in range(0, len(words) - PAGE, PAGE)]
        print(
            f"{len(words)} words: {seconds:.1f} s, {sum(len(p.edits) for p in done.parts)} edits, "
            f"log10 p {done.result.log10_pvalue:.1f}; pages detected alone: "
            f"{sum(result.detected for result in Verifier(key).check_many(pages))} of {len(pages)}"
        )
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


if __name__ == "__main__":
    main()
