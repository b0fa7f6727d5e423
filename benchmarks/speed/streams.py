"""Time per token and peak memory along a stream, by the size of its chunks."""

import argparse
import resource
import time
from pathlib import Path

from benchmarks.common.spliced import TOKENIZER, human_texts
from pivotmark import Key, Verifier

CHUNKS = 2000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/")
    parser.add_argument("--rounds", type=int, default=10, help="times that the text goes round")
    arguments = parser.parse_args()
    verifier = Verifier(Key.new(TOKENIZER))
    print("text     chunk bytes  tokens in all  first round, us/token  last round  peak MB")
    for kind in ("book", "chinese"):
        text = "\n\n".join(human_texts(arguments.data, (kind,))).encode()
        verifier.stream().feed(text[:1000])
        for size in (4, 256, 65536):
            stream, costs, tokens = verifier.stream(), [], 0
            for _ in range(arguments.rounds):
                started = time.perf_counter()
                for start in range(0, min(len(text), size * CHUNKS), size):
                    result = stream.feed(text[start : start + size])
                costs.append(1e6 * (time.perf_counter() - started) / (result.tokens - tokens))
                tokens = result.tokens
                text = text.translate(bytes.maketrans(b"etaoins", b"taoinse"))  # new contexts
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"{kind:7}  {size:11}  {tokens:13,}  {costs[0]:21.2f}  {costs[-1]:10.2f}", end="")
            print(f"  {peak:7.0f}")


if __name__ == "__main__":
    main()
