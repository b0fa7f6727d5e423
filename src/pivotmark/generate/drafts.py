"""WaterMax's generation loop: continue each answer several ways, and go on from the best."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import torch

from pivotmark.schemes.selector import Draft
from pivotmark.schemes.watermax import WaterMax


@torch.no_grad()
def best_of_drafts(
    generate: Callable[..., Any],
    inputs: Any,
    scheme: WaterMax,
    max_tokens: int,
    stop_ids: Collection[int],
) -> list[list[int]]:
    """Each prompt's answer, without its stop token. `generate` is the model's, sampling plainly."""
    rng = np.random.default_rng(int(torch.randint(2**62, ())))
    tokens, mask, cache = inputs["input_ids"], inputs["attention_mask"], None
    answers: list[list[int]] = [[] for _ in tokens]
    going, sources = list(range(len(tokens))), list(range(len(tokens)))
    for done in range(0, max_tokens, scheme.chunk):
        rows = torch.tensor(sources, device=tokens.device).repeat_interleave(scheme.drafts)
        tokens, mask = tokens[rows], mask[rows]
        if cache is not None:
            cache.reorder_cache(rows)
        output = generate(
            input_ids=tokens,
            attention_mask=mask,
            cache=cache,
            max_new_tokens=min(scheme.chunk, max_tokens - done),
            return_dict_in_generate=True,
        )
        chunks = output.sequences[:, tokens.shape[1] :]
        tokens, cache = output.sequences, output.cache
        mask = torch.cat([mask, torch.ones_like(chunks)], 1)
        unfinished = {}
        for group, own in enumerate(chunks.split(scheme.drafts)):
            answer = answers[going[group]]
            drafts = [before_stop(draft, stop_ids) for draft in own.tolist()]
            written = Draft(ids=tuple(answer), length=len(answer))
            best = scheme.best(written, [Draft(ids=tuple(ids)) for ids in drafts], rng)
            answer += drafts[best]
            if len(drafts[best]) == chunks.shape[1]:
                unfinished[going[group]] = group * scheme.drafts + best
        if not unfinished:
            break
        going, sources = list(unfinished), list(unfinished.values())
    return answers


def before_stop(ids: list[int], stop_ids: Collection[int]) -> list[int]:
    return next((ids[:index] for index, token in enumerate(ids) if token in stop_ids), ids)
