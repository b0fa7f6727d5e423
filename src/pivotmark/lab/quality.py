"""What the mark does to answers: their perplexity and their variety."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from pivotmark.generate.writer import Answer
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.frame.figures import Row, mean
from pivotmark.lab.material.editing import windows, windows_kept
from pivotmark.lab.material.texts import loaded, model_identity
from pivotmark.progress import counted

_PHRASE = 4  # tokens


def qualities(
    bench: Bench, model: str, marked: Sequence[Answer], unmarked: Sequence[Answer]
) -> Iterator[Row]:
    """Answers 2i and 2i + 1 of each list must share a prompt."""
    identity = model_identity(model)
    for name, answers in (("marked", marked), ("unmarked", unmarked)):
        surprisals, distinct = [], []
        for answer in counted(f"Perplexity, {name}", [a for a in answers if a.ids]):
            compute = partial(_surprisal, model, str(identity), answer)
            surprisals.append(
                bench.cell(["surprisal", identity, answer.prompt, answer.ids], compute)
            )
            if len(answer.ids) >= _PHRASE:
                distinct.append(len(windows(answer.ids, _PHRASE)) / (len(answer.ids) - _PHRASE + 1))
        pairs = zip(answers[::2], answers[1::2], strict=False)
        shared = [windows_kept(one.ids, other.ids, _PHRASE) for one, other in pairs]
        for quality, figure in {
            "perplexity": {end: math.exp(value) for end, value in mean(surprisals).items()},
            "distinct phrases within an answer": _mean_share(distinct),
            "phrases shared by two answers to one prompt": _mean_share(shared),
        }.items():
            yield {"measure": "quality", "quality": quality, "text": name, **figure}


def _mean_share(shares: Sequence[float]) -> Row:
    return {end: min(max(value, 0.0), 1.0) for end, value in mean(shares).items()}


def _surprisal(model: str, identity: str, answer: Answer) -> float:
    """Nats per token under the model itself, at temperature 1."""
    from pivotmark.models import torch

    writer = loaded(model, identity).model
    ids = torch.tensor(
        [writer.prompt_ids(answer.prompt) + answer.ids], device=writer.network.device
    )
    with torch.inference_mode():
        logits = writer.network(ids[:, :-1], logits_to_keep=len(answer.ids)).logits[0]
    return float(torch.nn.functional.cross_entropy(logits.float(), ids[0, -len(answer.ids) :]))
