"""The mark on words at each width, beside the token key, on answers that were already reworded.

A rewording depends on the text and not on the key, and these marks are unbiased. So the key's
numbers may be drawn given the text: each step lasts a time that is Exp(1) whoever wins; a clock
that rang holds what it ran, and any other that much plus a fresh Exp(1). One forward pass gives
the rates, and is kept in CACHE. The free opening is left unmarked, as in use.
"""

import argparse
import math
import pickle
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.common.spliced import TOKENIZER, human_texts, read_rows
from benchmarks.common.word_edits import randomly_edited
from pivotmark import Key
from pivotmark.generate.sampler import FREE_BITS
from pivotmark.generate.spellings import spellings
from pivotmark.randomness.steps import ends_in_repeat, pair_identity
from pivotmark.randomness.words import as_rows
from pivotmark.schemes.words.answer import Spellings
from pivotmark.schemes.words.clocks import NO_STEM
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.testing.auto import auto

TEMPERATURE, TOP_K, DRAWS, RANDOM_EDITS = 0.7, 256, 48, 8  # the first two as the answers were made
PIECES = spellings(TOKENIZER)
SPELLINGS = Spellings.of(PIECES)


def distributions(answers):
    """For each step of each answer, the likeliest tokens and the written one, which comes last."""
    import torch

    from pivotmark.models import LanguageModel

    model = LanguageModel.load(TOKENIZER)
    for answer in answers:
        ids = torch.tensor(model.prompt_ids(answer["prompt"]) + answer["ids"])
        written = ids[-len(answer["ids"]) :, None]
        with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
            logits = model.network(ids[None, :-1], logits_to_keep=len(written)).logits[0].float()
        rivals = logits.scatter(1, written, -math.inf).topk(TOP_K - 1).indices
        tokens = torch.cat([rivals, written], 1)
        yield tokens.numpy(), (logits.gather(1, tokens) / TEMPERATURE).double().softmax(1).numpy()


def races(key, tokens):
    """At each step, a name for each candidate's clock, or 0."""
    written, width = tokens[:, -1].astype(np.uint32), key.scheme.source.width
    answer = None if key.vocabulary else key.scheme.memories(())()
    for step, candidates in enumerate(tokens):
        if answer:
            contexts, stems, _ = answer.new_stems(SPELLINGS, candidates)
            yield pair_identity(as_rows(contexts), stems.astype(np.uint32)) * (stems != NO_STEM)
            answer.append(PIECES[candidates[-1]])
        elif step < width or ends_in_repeat(written[:step], width):
            yield np.zeros_like(candidates)
        else:
            yield pair_identity(
                np.tile(written[step - width : step], (TOP_K, 1)), candidates.astype(np.uint32)
            )


def clock_values(key, tokens, probabilities, wanted, rng):
    """DRAWS values of each wanted clock, given the text."""
    values, rung, bits = {name: np.zeros(DRAWS) for name in wanted}, set(), 0.0
    for names, rates in zip(races(key, tokens), probabilities, strict=True):
        if bits < FREE_BITS:
            bits -= math.log2(rates[-1])
            continue
        time = rng.standard_exponential(DRAWS)
        for name in (wanted & set(names.tolist())) - rung:
            values[name] += rates[names == name].sum() * time
        rung.add(int(names[-1]))
    return {n: v if n in rung else v + rng.standard_exponential(DRAWS) for n, v in values.items()}


def evidence(key, texts, distribution, rng):
    """DRAWS values of -log10 p for each of these versions of one answer."""
    steps = key.scheme.source.steps(key.unit.encode(texts))
    names = steps.map(pair_identity).tolist()
    values = clock_values(key, *distribution, set(names), rng)
    pivots = np.exp(-np.array([values[name] for name in names])).T.ravel()
    counts = np.tile(np.diff(steps.bounds), DRAWS)
    bounds, positions = np.append(0, counts.cumsum()), np.tile(steps.positions(), DRAWS)
    found = auto(Evidence(pivots, positions, bounds, scale=key.unit.scale))
    return -found.log_pvalue.reshape(DRAWS, -1).T / math.log(10)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds human/, marked/, reworded/")
    parser.add_argument("cache", type=Path)
    args = parser.parse_args()
    reworded, rng = read_rows(args.data / "reworded/short.jsonl"), np.random.default_rng(0)
    answers = read_rows(args.data / "marked/dev_t07.jsonl")[: len(reworded)]
    if not args.cache.exists():
        args.cache.write_bytes(pickle.dumps(list(distributions(answers))))
    pool, lengths = " ".join(human_texts(args.data)).split(), np.arange(20, 201, 10)
    versions = [
        [
            *(b"".join(PIECES[i] for i in a["ids"][:n]).decode(errors="ignore") for n in lengths),
            *(r["edited"], r["paraphrase"]),
            *(randomly_edited(a["text"], 0.2, pool, rng) for _ in range(RANDOM_EDITS)),
        ]
        for a, r in zip(answers, reworded, strict=True)
    ]
    print("key       mean -log10 p  tokens for 90%  edited  paraphrased  a fifth at random")
    for tokenizer, width in ((None, 1), (None, 2), (None, 3), (None, 4), (TOKENIZER, 4)):
        key, found = Key.new(tokenizer, settings={"context_width": width}), defaultdict(list)
        for texts, distribution in zip(
            versions, pickle.loads(args.cache.read_bytes()), strict=True
        ):
            for index, values in enumerate(evidence(key, texts, distribution, rng)):
                found[index].append(values)
        rates, n = [np.mean(np.array(values) >= 4) for values in found.values()], len(lengths)
        needed = np.interp(0.9, np.maximum.accumulate(rates[:n]), lengths, right=np.nan)
        print(
            f"{width} {key.unit_kind:8}{np.mean(found[n - 1]):13.1f}{needed:16.0f}"
            f"{rates[n]:8.0%}{rates[n + 1]:13.0%}{np.mean(rates[n + 2 :]):19.0%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
