"""Write answers in vLLM's format, each under its own key, with their true distributions.

Rows have `key`, `prompt`, `text`, `ids`, `probs`, `top_ids` and `top_probs`. As in the engine,
an answer's first four tokens and its repeated contexts are unmarked. The prompts come from the
pool that nothing was fitted on; a base model continues them as they stand.
"""

import argparse
import json
import random

import torch

from pivotmark import Key, Sampler
from pivotmark.lab.prompts import prompts
from pivotmark.lab.truth import answer_with_truth
from pivotmark.models import LanguageModel

BATCH = 48


def marked_answers(model, asked, keys, temperature, max_tokens):
    samplers = [Sampler(Key.from_engine("vllm", {"key": k}, tokenizer=model.name)) for k in keys]
    states = [
        sampler.new_state(key, free_bits=0) for sampler, key in zip(samplers, keys, strict=True)
    ]

    def pick(logits, ids, rows):
        steps = enumerate(rows)
        return torch.stack([samplers[r].sample(logits[i], ids[i], states[r]) for i, r in steps])

    answers = answer_with_truth(model, asked, [temperature] * len(asked), max_tokens, pick=pick)
    return [{"key": key, **answer} for key, answer in zip(keys, answers, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--temperature", type=float, default=0.7)
    parser.add_argument("--count", type=int, default=96)
    parser.add_argument("--max-tokens", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    model, rng = LanguageModel.load(args.model), random.Random(args.seed)
    asked = prompts(args.count, seed=args.seed, prose_only=True)
    with open(args.output, "x") as output:
        for start in range(0, args.count, BATCH):
            batch = asked[start : start + BATCH]
            keys = [rng.getrandbits(64) for _ in batch]
            for row in marked_answers(model, batch, keys, args.temperature, args.max_tokens):
                print(json.dumps(row), file=output, flush=True)


if __name__ == "__main__":
    main()
