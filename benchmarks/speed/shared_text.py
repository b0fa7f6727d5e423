"""What comparing documents and excluding text cost, beside a plain check of the same documents."""

import argparse
from collections import deque
from pathlib import Path
from time import process_time

import numpy as np

from benchmarks.common import spliced
from benchmarks.common.timing import use_one_core
from pivotmark import Key, Verifier


def corpora(data):
    essays = spliced.human_texts(data)
    answers = [row["text"] for row in spliced.read_rows(data / "marked/dev_t07.jsonl")]
    some = [f"{answers[n // 100]}\n\n{e}" if n % 100 == 0 else e for n, e in enumerate(essays)]
    return answers[0], {
        "none marked": essays,
        "1 in 100 marked": some,
        "all quote one answer": [f"{answers[0]}\n\n{each}" for each in essays],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/ and marked/")
    arguments = parser.parse_args()
    use_one_core()
    key = Key.from_engine("vllm", {"key": spliced.DATA_KEY}, tokenizer=spliced.TOKENIZER)
    task, made = corpora(arguments.data)
    verifier = Verifier(key)
    jobs = verifier.check_each, verifier.check_together, verifier.excluding(task).check_each
    print(f"{'ms of CPU a document':22}   plain  compared  excluding")
    for name, texts in made.items():
        seconds = np.empty((5, len(jobs)))
        for place in np.ndindex(seconds.shape):
            start = process_time()
            deque(jobs[place[1]](texts), maxlen=0)
            seconds[place] = process_time() - start
        print(f"{name:20}", *(f"{1000 * each / len(texts):9.3f}" for each in seconds.min(axis=0)))


if __name__ == "__main__":
    main()
