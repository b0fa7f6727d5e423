"""A real model's answers under each scheme, written once and kept in a folder."""

import hashlib
import json
from functools import cache
from pathlib import Path

from pivotmark import Key, Sampler
from pivotmark.lab.prompts import prompts
from pivotmark.schemes import BUILT_IN

SCHEMES = [name for name in BUILT_IN if name != "payload"]
UNMARKED = "unmarked"
TOP_K = 256


def add_arguments(parser):
    parser.add_argument("folder", type=Path, help="keeps the answers; delete it to write new ones")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--temperature", type=float, default=0.7)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--max-tokens", type=int, default=128)


def fixed_key(tokenizer, scheme, number=0, **settings):
    secret = hashlib.sha256(f"{scheme} {number}".encode()).hexdigest()[:32]
    return Key.new(tokenizer, scheme, settings={"secret": secret, **settings})


def answers(args, scheme):
    """Rows as `answer_with_truth` gives them, under `fixed_key(args.model, scheme)`."""
    run = f"{Path(args.model).name}-{args.temperature}-{args.count}x{args.max_tokens}"
    path = args.folder / run / f"{scheme}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(_write(args, scheme)))
    return json.loads(path.read_text())


@cache
def _writer(model):
    from pivotmark.generate.writer import Writer

    return Writer(model, seed=0)


def _write(args, scheme):
    import torch

    from pivotmark.generate.writer import Sampling
    from pivotmark.lab.truth import answer_with_truth

    writer, asked = _writer(args.model), prompts(args.count, prose_only=True)
    job = (writer.model, asked, [args.temperature] * len(asked), args.max_tokens)
    torch.manual_seed(0)
    if scheme == UNMARKED:
        return answer_with_truth(*job, top_k=TOP_K)
    key = fixed_key(args.model, scheme)
    if scheme == "watermax":  # written by its own loop, then retraced for the probabilities
        written = writer.answers(asked, key, Sampling(args.temperature, args.max_tokens, TOP_K))
        ended = [[*answer.ids, writer.model.stop_ids[0]] for answer in written]

        def pick(logits, ids, rows):
            return torch.tensor([ended[row][ids.shape[1]] for row in rows], device=ids.device)
    else:
        sampler = Sampler(key)
        states = [sampler.new_state(row) for row in range(len(asked))]

        def pick(logits, ids, rows):
            steps = enumerate(rows)
            return torch.stack([sampler.sample(logits[i], ids[i], states[r]) for i, r in steps])

    return answer_with_truth(*job, top_k=TOP_K, pick=pick)
