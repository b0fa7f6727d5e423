"""Write long answers that carry payloads, each under its own key, for power/payload.py.

Half carry 16 bits and are cut at 300 tokens; half carry 32 bits and are cut at 600. Rows have
`secret`, `bits` and `payload` beside the answer and its true distributions.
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
TOKENS_FOR_BITS = {16: 300, 32: 600}


def marked_answers(model, asked, marks, temperature):
    samplers, states = [], []
    for mark in marks:
        settings = {"secret": mark["secret"], "payload_bits": mark["bits"]}
        key = Key.new(model.name, "payload", settings=settings)
        samplers.append(Sampler(key.with_payload(mark["payload"])))
        states.append(samplers[-1].new_state(mark["payload"]))

    def token(logits, ids, row):
        if len(ids) == TOKENS_FOR_BITS[marks[row]["bits"]]:
            return torch.tensor(model.stop_ids[0], device=logits.device)
        return samplers[row].sample(logits, ids, states[row])

    def pick(logits, ids, rows):
        return torch.stack([token(logits[i], ids[i], row) for i, row in enumerate(rows)])

    longest = max(TOKENS_FOR_BITS.values())
    answers = answer_with_truth(model, asked, [temperature] * len(asked), longest, pick=pick)
    return [mark | answer for mark, answer in zip(marks, answers, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--temperature", type=float, default=0.7)
    parser.add_argument("--count", type=int, default=48)
    parser.add_argument("--seed", type=int, default=10)
    args = parser.parse_args()
    model, rng = LanguageModel.load(args.model), random.Random(args.seed)
    asked = [f"{p} Use 1,000 words." for p in prompts(args.count, seed=args.seed, prose_only=True)]
    marks = [
        {"secret": rng.randbytes(16).hex(), "bits": bits, "payload": rng.getrandbits(bits)}
        for bits in (list(TOKENS_FOR_BITS) * args.count)[: args.count]
    ]
    with open(args.output, "x") as output:
        for start in range(0, args.count, BATCH):
            part = slice(start, start + BATCH)
            for row in marked_answers(model, asked[part], marks[part], args.temperature):
                print(json.dumps(row), file=output, flush=True)


if __name__ == "__main__":
    main()
