"""Beside MarkLLM, for each scheme that both have: detection at equal false alarms, or speed.

For detection, both mark the same stretches of a real model's recorded distributions, with ids
folded into a small vocabulary so that MarkLLM gets through them. Each side's threshold is what 1%
of the same unmarked draws exceed. Speed is on one thread and the model's whole vocabulary.
"""

import argparse

import numpy as np
import torch

from benchmarks.common.markllm_peer import PAIRS, WIDTH, Peer
from benchmarks.common.scheme_answers import UNMARKED, add_arguments, answers, fixed_key
from benchmarks.power.schemes import best_seconds, real_logits, sampling_seconds
from pivotmark import Sampler, Verifier

FOLDED = 4093
SOURCES = (UNMARKED, "gumbel")


def stretches(args, count, rng):
    """Logits [step, folded id] for runs of `args.length` steps."""
    rows = [r for name in SOURCES for r in answers(args, name) if len(r["ids"]) >= args.length]
    for index in rng.integers(len(rows), size=count):
        start = rng.integers(len(rows[index]["ids"]) - args.length + 1)
        ids, chances = (
            rows[index][f][start : start + args.length] for f in ("top_ids", "top_probs")
        )
        laws = np.full((args.length, FOLDED), 1e-20, np.float32)
        np.add.at(laws, (np.arange(args.length)[:, None], np.array(ids) % FOLDED), chances)
        yield torch.from_numpy(np.log(laws))


def detection(args, peer, key):
    rng, sampler = np.random.default_rng(0), Sampler(key)
    torch.manual_seed(0)
    plain, marked, fully_marked, their_null, their_marked = [], [], [], [], []
    for logits in stretches(args, args.unmarked, rng):
        plain.append(torch.multinomial(logits.exp(), 1)[:, 0].tolist())
        their_null.append(peer.score(plain[-1], logits))
    for number, logits in enumerate(stretches(args, args.marked, rng)):
        marked.append(written(sampler, sampler.new_state(number), logits))
        fully_marked.append(written(sampler, sampler.new_state(number, free_bits=0), logits))
        theirs = rng.integers(1, FOLDED, WIDTH).tolist()  # it is keyed by the prompt too
        peer.start()
        for step in logits.split(1):
            theirs.append(peer.sample(step, torch.tensor([theirs])))
        their_marked.append(peer.score(theirs[WIDTH:], logits))
    null, default, full = (
        [-result.log10_pvalue for result in Verifier(key).check_many(texts)]
        for texts in (plain, marked, fully_marked)
    )
    return (
        f"ours {power(null, default):.1%}, with no free opening {power(null, full):.1%}, "
        f"MarkLLM {power(their_null, their_marked):.1%}"
    )


def written(sampler, state, logits):
    ids = []
    for step in logits.split(1):
        ids.append(int(sampler.sample(step, [ids], state)))
    return ids


def power(null, marked):
    """At a false-alarm rate of exactly 1%: scores at the threshold count in part."""
    null, marked = np.array(null), np.array(marked)
    threshold = np.quantile(null, 0.99, method="higher")
    part = (0.01 - np.mean(null > threshold)) / np.mean(null == threshold)
    return np.mean(marked > threshold) + part * np.mean(marked == threshold)


def speed(args, peer, key):
    logits = real_logits(args)[:48]
    tensor, ids = torch.from_numpy(logits), torch.tensor([answers(args, UNMARKED)[0]["ids"]])

    def sample():
        peer.start()
        for step in range(len(tensor)):
            peer.sample(tensor[step : step + 1], ids[:, : step + 8])

    theirs, ours = best_seconds(sample, 2) / len(tensor), sampling_seconds(key, tensor)
    texts = [
        row["ids"] for row in answers(args, key.scheme.name) if len(row["ids"]) == args.max_tokens
    ]
    verifier, truth = Verifier(key), torch.from_numpy(real_logits(args))
    their_check = best_seconds(lambda: peer.score(texts[0][: len(truth)], truth), 2)
    alone = best_seconds(lambda: [verifier.check(text) for text in texts]) / len(texts)
    together = best_seconds(lambda: verifier.check_many(texts * 16)) / len(texts * 16)
    return (
        f"sampling {theirs / ours:.1f}x ({ours * 1e6:.0f} against {theirs * 1e6:.0f} µs), "
        f"verifying {their_check / together:.0f}x in batches, {their_check / alone:.0f}x one by one"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["detection", "speed"])
    parser.add_argument("markllm", help="the folder that common/markllm_peer.py describes")
    add_arguments(parser)
    parser.add_argument("--schemes", nargs="+", choices=PAIRS, default=list(PAIRS))
    parser.add_argument("--length", type=int, default=40)
    parser.add_argument("--marked", type=int, default=300)
    parser.add_argument("--unmarked", type=int, default=1000)
    args = parser.parse_args()
    torch.set_num_threads(1)
    for name in args.schemes:
        key = fixed_key(args.model, name)
        measure, size = (speed, key.id_limit) if args.measure == "speed" else (detection, FOLDED)
        print(f"{name:13}", measure(args, Peer(args.markllm, name, size), key), flush=True)


if __name__ == "__main__":
    main()
