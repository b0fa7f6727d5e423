"""Write answers under fresh keys on meaning, for benchmarks/power/meaning.py.

Each key answers two prompts, or with --same one prompt four times. Rows have `id`, `model`, `mark`,
`key`, `prompt`, `text`, `ids` and `surprisal` (the mean, in nats, at temperature 1). They are added
to OUTPUT. The choices are the library's. Only the drafting is done here: an answer's drafts share
one row of the model's cache, which on a processor is several times faster than `generate`.
"""

import argparse
import json

import numpy as np
import torch

from pivotmark import Key, Sampler
from pivotmark.generate.candidates import Selection
from pivotmark.generate.spellings import spellings
from pivotmark.lab.prompts import prompts
from pivotmark.models import LanguageModel, before_stop
from pivotmark.schemes.selector import Draft

TEMPERATURE, TOP_K, CHUNK = 0.7, 256, 8


class Cached:
    """A batch of prompts with their answers so far."""

    def __init__(self, model, asked):
        self.network, inputs = model.network, model.inputs(asked)
        self.mask, self.cache = inputs["attention_mask"][:, :0].bool(), None
        self.extend(inputs["input_ids"], inputs["attention_mask"].bool())

    def extend(self, ids, mask):
        self.mask = torch.cat([self.mask, mask], 1)
        places = (self.mask.cumsum(1) - 1).clamp(0)[:, -ids.shape[1] :]
        output = self.run(ids, places, self.mask, logits_to_keep=1)
        self.cache, self.logits = output.cache, output.logits

    def run(self, ids, places, mask, **options):
        return self.network(
            ids, position_ids=places, attention_mask=mask, cache=self.cache, **options
        )

    def drafts(self, samplers):
        """[answer, draft, token]. Each draft sees the answer and itself."""
        count, drawn = len(samplers[0]), []
        logits, mask = self.logits.expand(-1, count, -1), self.mask[:, None].expand(-1, count, -1)
        own = torch.eye(count, dtype=torch.bool).expand(len(mask), -1, -1)
        for step in range(CHUNK):
            rows = zip(samplers, logits, strict=True)
            drawn.append(torch.tensor([list(map(drawn_by, *pair)) for pair in rows]))
            if step < CHUNK - 1:
                mask = torch.cat([mask, own], 2)
                places = (self.mask.sum(1, keepdim=True) + step).expand(-1, count)
                logits = self.run(drawn[-1], places, mask[:, None]).logits
        self.cache.crop(-count * (CHUNK - 1))
        return torch.stack(drawn, 2).tolist()

    def keep(self, rows, ids):
        self.cache.reorder_cache(torch.tensor(rows))
        self.mask = self.mask[rows]
        self.extend(torch.tensor(ids), torch.ones(len(rows), CHUNK, dtype=torch.bool))


def drawn_by(sequence, logits):
    logits = logits.float().numpy() / TEMPERATURE
    logits[logits < np.partition(logits, -TOP_K)[-TOP_K]] = -np.inf
    return sequence.sample(logits)


def marked(model, asked, keys, max_tokens, rng):
    """Each answer's ids, under its own key on meaning."""
    pieces, cached, scheme = spellings(model.tokenizer), Cached(model, asked), keys[0].scheme
    selections = [Selection(key.scheme, max_tokens, rng) for key in keys]
    pairs = zip(selections, keys, strict=True)
    going = [(each, Sampler(key.layers[0], pieces).start(rng)) for each, key in pairs]
    while True:
        forks = [sequence.forks(scheme.drafts) for _, sequence in going]
        kept = {}
        for row, drafted in enumerate(cached.drafts(forks)):
            selection, drafts = going[row][0], []
            for ids in (tuple(before_stop(ids, model.stop_ids)) for ids in drafted):
                drafts.append(Draft(model.tokenizer.decode(ids), ids, len(ids), len(ids) < CHUNK))
            best = selection.keep(drafts)
            if selection.wanted:
                kept[row] = (selection, forks[row][best]), drafted[best]
        if not kept:
            return [list(selection.written.ids) for selection in selections]
        going = [state for state, _ in kept.values()]
        cached.keep(list(kept), [ids for _, ids in kept.values()])


def stepwise(model, asked, keys, max_tokens, rng, free_bits):
    """Each answer's ids under its own key on words. Endless free bits leave it unmarked."""
    pieces, cached = spellings(model.tokenizer), Cached(model, asked)
    sequences = [Sampler(key, pieces).start(rng, free_bits=free_bits) for key in keys]
    drawn, ones = [], torch.ones(len(keys), 1, dtype=torch.bool)
    for _ in range(max_tokens):
        drawn.append(torch.tensor(list(map(drawn_by, sequences, cached.logits[:, 0]))))
        cached.extend(drawn[-1][:, None], ones)
    return [before_stop(ids, model.stop_ids) for ids in torch.stack(drawn, 1).tolist()]


def surprisal(model, prompt, answer):
    ids = torch.tensor([model.prompt_ids(prompt) + answer])
    logits = model.network(ids[:, :-1], logits_to_keep=len(answer)).logits[0]
    return float(torch.nn.functional.cross_entropy(logits.float(), ids[0, -len(answer) :]))


@torch.inference_mode()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--mark", default="meaning", choices=("meaning", "words", "none"))
    parser.add_argument("--drafts", type=int, default=16)
    parser.add_argument("--keys", type=int, default=4, help="all are written in one batch")
    parser.add_argument("--first", type=int, default=0, help="the number of the first key")
    parser.add_argument("--same", action="store_true")
    parser.add_argument("--max-tokens", type=int, default=496, help=f"a multiple of {CHUNK}")
    args = parser.parse_args()
    model, pool = LanguageModel.load(args.model, rough=True), prompts(400, seed=19, prose_only=True)
    names, asked, keys = [], [], []
    for number in range(args.first, args.first + args.keys):
        secret = np.random.default_rng([19, number]).bytes(16).hex()
        key = Key.new(scheme="meaning", settings={"secret": secret, "drafts": args.drafts})
        own = [pool[2 * number]] * 4 if args.same else pool[2 * number : 2 * number + 2]
        for index, prompt in enumerate(own):
            names.append(f"{args.mark}-{number}-{index}")
            asked.append(f"{prompt} Answer in a long and detailed essay.")
            keys.append(key if args.mark == "meaning" else Key.new(settings={"secret": secret}))
    job = model, asked, keys, args.max_tokens, np.random.default_rng(args.first)
    free_bits = 7 if args.mark == "words" else np.inf
    answers = marked(*job) if args.mark == "meaning" else stepwise(*job, free_bits)
    with open(args.output, "a", encoding="utf-8") as output:
        for name, prompt, key, ids in zip(names, asked, keys, answers, strict=True):
            row = {"id": name, "model": args.model, "mark": args.mark, "prompt": prompt, "ids": ids}
            row |= {"key": json.loads(key.to_json()), "text": model.tokenizer.decode(ids)}
            print(json.dumps(row | {"surprisal": surprisal(model, prompt, ids)}), file=output)


if __name__ == "__main__":
    main()
