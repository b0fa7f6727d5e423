"""How fast one core checks prose under a key on meaning."""

import argparse
import time
from pathlib import Path

from benchmarks.common.timing import use_one_core


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/")
    parser.add_argument("--texts", type=int, default=20)
    args = parser.parse_args()
    use_one_core()
    from benchmarks.common.spliced import human_texts
    from pivotmark import Key, Verifier

    first, *texts = human_texts(args.data, ["book"])[: args.texts + 1]
    key, start = Key.new(scheme="meaning"), time.perf_counter()
    key.scheme.prepare()
    print(f"loading the encoder: {time.perf_counter() - start:.1f} s")
    verifier = Verifier(key)
    verifier.check(first)
    start = time.perf_counter()  # once only: the encoder remembers sentences
    verifier.check_many(texts)
    words = sum(len(text.split()) for text in texts)
    print(f"{words / (time.perf_counter() - start):,.0f} words a second")


if __name__ == "__main__":
    main()
