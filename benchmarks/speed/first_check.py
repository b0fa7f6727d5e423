"""The first check after installing: each interface in a new process, with empty caches.

Times run from the start of the process to the verdict. Only downloads are kept.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.common.scan_corpus import TOKENIZER, texts_of
from benchmarks.speed.interfaces import COMMAND, service
from pivotmark import Key, Sampler
from pivotmark.units.tokens import Tokenizer

SIZES = {"page": 2_000, "chapter": 40_000, "book": 500_000}  # characters
PYTHON = """
import sys, pivotmark
print(pivotmark.Verifier(pivotmark.Key.load(sys.argv[1])).check(open(sys.argv[2]).read()).verdict)
"""


def marked_answer(key, prose):
    words = [f" {word}" for word in dict.fromkeys(prose[:20_000].split()) if word.isalpha()]
    if key.vocabulary is None:
        sequence = Sampler(key).start(0)
        return "".join(sequence.choose(words, [1 / len(words)] * len(words)) for _ in range(300))
    encoded = Tokenizer.of(key.vocabulary).encode(words)
    spelt = {int(encoded[n][0]): word for n, word in enumerate(words) if len(encoded[n]) == 1}
    logits = [0.0 if token in spelt else -1e9 for token in range(key.vocabulary.size)]
    sequence = Sampler(key).start(0)
    return "".join(spelt[sequence.sample(logits)] for _ in range(300))


def run(*command, stdin=None):
    subprocess.run(command, input=stdin, stdout=subprocess.DEVNULL, check=True)


def served(key, text):
    with service(key) as (post, _):
        post(text.read_text())
        return time.perf_counter()


def interfaces(key, text, scratch):
    rows = scratch / "rows.jsonl"
    rows.write_text(json.dumps({"text": text.read_text()}) + "\n")
    return {
        "Python": partial(run, sys.executable, "-c", PYTHON, key, text),
        "detect": partial(run, *COMMAND, "detect", "--key", key, text),
        "watch": partial(run, *COMMAND, "watch", "--key", key, stdin=text.read_bytes()),
        "scan": partial(run, *COMMAND, "scan", "--key", key, rows, "-o", scratch / "scan"),
        "serve": partial(served, key, text),
    }


def first_seconds(work):
    with tempfile.TemporaryDirectory() as empty:
        os.environ.update(NUMBA_CACHE_DIR=empty, PIVOTMARK_CACHE=empty, PIVOTMARK_COMPILE="0")
        start = time.perf_counter()
        return (work() or time.perf_counter()) - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["page"])
    parser.add_argument("--only", nargs="+", metavar="INTERFACE")
    arguments = parser.parse_args()
    prose = "\n\n".join(texts_of(arguments.data / "human/book.jsonl"))
    keys = {"words": Key.new(), "tokens": Key.new(TOKENIZER)}
    answers = {unit: marked_answer(key, prose) for unit, key in keys.items()}
    for unit, key in keys.items():
        for size in arguments.sizes:
            for kind, ending in (("unmarked", ""), ("marked", f"\n\n{answers[unit]}")):
                with tempfile.TemporaryDirectory() as folder:
                    scratch = Path(folder)
                    key.save(scratch / "key")
                    (scratch / "text.txt").write_text(prose[: SIZES[size]] + ending)
                    works = interfaces(scratch / "key", scratch / "text.txt", scratch)
                    times = (
                        f"{name} {first_seconds(works[name]):4.1f}"
                        for name in arguments.only or works
                    )
                    print(f"{unit:7}{size:8}{kind:9}", *times, sep="  ", flush=True)


if __name__ == "__main__":
    main()
