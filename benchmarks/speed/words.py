"""One thread: a key on words beside a token key, verifying text and sampling a step."""

import argparse
from functools import partial
from pathlib import Path

from benchmarks.common.timing import seconds, use_one_core

use_one_core()

import torch  # noqa: E402

from benchmarks.common import stock  # noqa: E402
from benchmarks.common.spliced import PROSE, human_texts  # noqa: E402
from pivotmark import Key, Sampler, Verifier  # noqa: E402
from pivotmark.generate.spellings import spellings  # noqa: E402

BATCH, VOCABULARY = 32, 150_000


def verifying(data, keys):
    print(f"{'million tokens/s':20}{'words':>8}{'tokens':>8}{'ratio':>7}")
    every = sorted(path.stem for path in data.glob("human/*.jsonl"))
    samples = {"all kinds": every, "English prose": PROSE}
    samples |= {kind: [kind] for kind in ("code", "french", "russian", "chinese")}
    for name, kinds in samples.items():
        texts = human_texts(data, kinds)
        count = len(keys[1].unit.encode(texts).ids)
        rates = [count / seconds(partial(Verifier(key).check_many, texts)) / 1e6 for key in keys]
        print(f"{name:20}{rates[0]:8.1f}{rates[1]:8.1f}{rates[0] / rates[1]:7.1f}")


def stepper(key, pieces, logits):
    """Each call goes on with the same answers, so their state grows as it does in use."""
    sampler, written = Sampler(key, pieces), [torch.empty(BATCH, 0, dtype=torch.long)]
    state = sampler.new_state(0, free_bits=0)

    def step():
        tokens = sampler.sample(logits[written[0].shape[1] % len(logits)], written[0], state)
        written[0] = torch.cat([written[0], tokens[:, None]], 1)

    return step


def sampling(keys):
    own = spellings(stock.TOKENIZER)
    pieces = [own[i % len(own)] + b"qz"[: i // len(own)] for i in range(VOCABULARY)]
    print(f"\n{'ms a step':20}{'plain':>8}{'words':>8}{'ratio':>7}{'tokens':>8}{'ratio':>7}")
    for name, spread in (("flat", 1.0), ("like a model's", 4.0)):
        logits = spread * torch.randn(4, BATCH, VOCABULARY)
        plain = seconds(partial(stock.draw, logits[0]))
        times = [seconds(stepper(key, pieces, logits), 1) for key in keys]
        print(f"{name:20}{plain * 1e3:8.1f}", *(f"{t * 1e3:7.2f}{plain / t:7.1f}" for t in times))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/")
    keys = Key.new(), Key.new(stock.TOKENIZER)
    torch.manual_seed(0)
    verifying(parser.parse_args().data, keys)
    sampling(keys)


if __name__ == "__main__":
    main()
