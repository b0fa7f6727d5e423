"""Answers together with the distributions that they were drawn from."""

from collections.abc import Callable, Sequence
from typing import Any, TypedDict

from pivotmark.models import LanguageModel, torch

KEPT = 32  # likeliest tokens recorded per step

Pick = Callable[[Any, Any, list[int]], Any]  # (logits, ids so far, which prompts) -> tokens


class TrueAnswer(TypedDict):
    prompt: str
    text: str
    ids: list[int]
    probs: list[float]  # of each emitted token
    top_ids: list[list[int]]
    top_probs: list[list[float]]


def _draw(logits: Any, ids: Any, rows: list[int]) -> Any:
    return torch.multinomial(logits.softmax(-1), 1)[:, 0]


@torch.inference_mode()
def answer_with_truth(
    model: LanguageModel,
    prompts: Sequence[str],
    temperatures: Sequence[float],
    max_tokens: int,
    *,
    top_k: int = 256,
    pick: Pick = _draw,
) -> list[TrueAnswer]:
    """One answer per prompt, each at its own temperature. `pick` may put a mark in."""
    inputs = model.inputs(prompts)
    tokens, mask, cache = inputs["input_ids"], inputs["attention_mask"], None
    heat, ids = torch.tensor(temperatures, device=tokens.device)[:, None], tokens[:, :0]
    answers = [
        TrueAnswer(prompt=prompt, text="", ids=[], probs=[], top_ids=[], top_probs=[])
        for prompt in prompts
    ]
    rows = list(range(len(prompts)))
    while rows and ids.shape[1] < max_tokens:
        positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
        step = model.network(
            tokens,
            attention_mask=mask,
            position_ids=positions,
            cache=cache,
            logits_to_keep=1,
        )
        scaled = step.logits[:, -1].float() / heat
        top = scaled.topk(top_k)
        logits = torch.full_like(scaled, -torch.inf).scatter(1, top.indices, top.values)
        tokens = pick(logits, ids, rows)[:, None]
        top_probs = top.values.softmax(1)
        emitted = (top_probs * (top.indices == tokens)).sum(1)
        going = [i for i, token in enumerate(tokens[:, 0].tolist()) if token not in model.stop_ids]
        for i in going:
            answer = answers[rows[i]]
            answer["ids"].append(int(tokens[i]))
            answer["probs"].append(float(emitted[i]))
            answer["top_ids"].append(top.indices[i, :KEPT].tolist())
            answer["top_probs"].append(top_probs[i, :KEPT].tolist())
        cache = step.cache
        if len(going) < len(rows):
            cache.batch_select_indices(torch.tensor(going, dtype=torch.long))
        ids, mask = torch.cat([ids, tokens], 1), torch.cat([mask, torch.ones_like(tokens)], 1)
        tokens, ids, mask, heat = tokens[going], ids[going], mask[going], heat[going]
        rows = [rows[i] for i in going]
    for answer in answers:
        answer["text"] = model.tokenizer.decode(answer["ids"])
    return answers
