"""The time to check one page against many loaded keys."""

import argparse
import random
import statistics
import textwrap
import time
from pathlib import Path

from benchmarks.common.spliced import TOKENIZER, human_texts
from pivotmark import Key, Verifier

KINDS = {
    "gumbel": {},
    "greenlist": {"scheme": "greenlist"},
    "synthid": {"scheme": "synthid"},
    "vllm": {"engine": "vllm"},
    "sglang": {"engine": "sglang"},
    "tensorrt-llm": {"engine": "tensorrt-llm"},
}


def milliseconds(verifier, text, repeats):
    verifier.check(text)
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        verifier.check(text)
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/")
    parser.add_argument("--keys", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=9)
    arguments = parser.parse_args()
    page = " ".join(human_texts(arguments.data, ("speech",))[:2])[:3000]
    page = " ".join(page.split())
    sets = {
        name: [Key.new(TOKENIZER, name=f"{name}-{n}", **kind) for n in range(arguments.keys)]
        for name, kind in KINDS.items()
    }
    sets["mixed"] = random.sample([key for keys in sets.values() for key in keys], arguments.keys)
    print(f"{Verifier(sets['gumbel'][0]).check(page).tokens} tokens, {arguments.keys} keys")
    print("keys          clean page, ms  wrapped (two readings), ms")
    for name, keys in sets.items():
        verifier = Verifier(keys)
        clean, wrapped = (
            milliseconds(verifier, text, arguments.repeats) for text in (page, textwrap.fill(page))
        )
        print(f"{name:12}  {clean:14.1f}  {wrapped:26.1f}")


if __name__ == "__main__":
    main()
