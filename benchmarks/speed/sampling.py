"""One thread: a marked step beside an unmarked one, and beside each engine's own sampler."""

import argparse
import time
from functools import partial

from benchmarks.common.timing import seconds, use_one_core

use_one_core()

import torch  # noqa: E402

from benchmarks.common import stock  # noqa: E402
from pivotmark import Key, Sampler, for_transformers  # noqa: E402
from pivotmark.generate.transformers_processor import Processor  # noqa: E402
from pivotmark.models import LanguageModel  # noqa: E402

SPREADS = {"flat": 1.0, "like a model's": 4.0}  # of normal logits


def step_of(key, logits):
    ids = torch.randint(50_000, (len(logits), 100)) % 49_152
    return partial(Sampler(key).sample, logits, ids), ids[:, -4:]


def beside_unmarked(key):
    print(
        f"{'logits':16}{'vocabulary':>11}{'batch':>6}{'plain ms':>10}{'marked ms':>11}{'ratio':>7}"
    )
    for name, spread in SPREADS.items():
        for size in (50_257, 151_936):
            for batch in (1, 32):
                logits = spread * torch.randn(batch, size)
                plain, ours = seconds(partial(stock.draw, logits)), seconds(step_of(key, logits)[0])
                print(
                    f"{name:16}{size:11}{batch:6}"
                    f"{plain * 1e3:10.2f}{ours * 1e3:11.3f}{plain / ours:7.1f}"
                )


def beside_engines(folder):
    print(f"\n{'batch 4, vocabulary 49,152':34}{'stock ms':>10}{'ours ms':>10}{'ratio':>7}")
    logits = SPREADS["like a model's"] * torch.randn(4, 49_152)
    for name, build in stock.ENGINES.items():
        key, _, sample = build(folder, logits.shape[1])
        step, contexts = step_of(key, logits)
        ours = seconds(step)
        theirs = seconds(partial(sample, logits, contexts)) if sample else float("nan")
        print(f"{name:34}{theirs * 1e3:10.2f}{ours * 1e3:10.3f}{theirs / ours:7.1f}")


def inside_generate(key):
    """The processor's own time, since whole runs differ by more than it costs."""
    model, spent, process = LanguageModel.load(stock.TOKENIZER), [], Processor.__call__

    def timed(*arguments):
        start = time.perf_counter()
        scores = process(*arguments)
        spent.append(time.perf_counter() - start)
        return scores

    Processor.__call__ = timed
    for batch in (1, 8):
        inputs, start = model.inputs(["Tell a long story."] * batch), time.perf_counter()
        spent.clear()
        options = {
            "do_sample": True,
            "temperature": 0.7,
            "min_new_tokens": 60,
            "max_new_tokens": 60,
        }
        model.network.generate(**inputs, **options, watermarking_config=for_transformers(key))
        print(f"of generate, batch {batch}: {sum(spent) / (time.perf_counter() - start):.2%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="see common/peers.py")
    folder, key = parser.parse_args().peers, Key.new(stock.TOKENIZER)
    torch.manual_seed(0)
    beside_unmarked(key)
    beside_engines(folder)
    inside_generate(key)


if __name__ == "__main__":
    main()
