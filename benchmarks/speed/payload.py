"""Time to check token ids under a payload key, beside a plain key."""

import argparse
import timeit
from functools import partial

import numpy as np

from pivotmark import Key, Sampler, Verifier

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def marked_ids(key, length, rng):
    """Drawn from random distributions, about as sure as a chat model's."""
    sampler, ids = Sampler(key), []
    for _ in range(length):
        ids.append(int(sampler.sample(rng.normal(0, 6, (1, 200)), [ids])[0]))
    return ids


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", type=int, default=1_000_000, help="tokens of the long text")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    print("bits   tokens  text      payload key ms  plain key ms")
    for bits, length in ((16, 300), (32, 600), (64, 1200)):
        key = Key.new(TOKENIZER, "payload", settings={"payload_bits": bits})
        texts = [("marked", marked_ids(key.with_payload(4711), length, rng))]
        texts += [("unmarked", rng.integers(49152, size=size)) for size in (length, args.long)]
        for kind, ids in texts:
            checks = (partial(Verifier(each).check, ids) for each in (key, Key.new(TOKENIZER)))
            ours, plain = (1000 * min(timeit.repeat(c, number=1, repeat=3)) for c in checks)
            print(f"{bits:4} {len(ids):8}  {kind:8} {ours:15.2f} {plain:13.2f}")


if __name__ == "__main__":
    main()
