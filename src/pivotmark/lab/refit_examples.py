"""Examples for fitting the assistant: its view of a token beside the writer's true distribution."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pivotmark.assist.features import features
from pivotmark.assist.opinions import RIVALS, Opinion
from pivotmark.lab.truth import TrueAnswer

_HOTTEST_REDRAW = 0.8  # any hotter, and the recorded top of a distribution misses too much of it


@dataclass(frozen=True, slots=True)
class Examples:
    features: Any
    rival_log_probs: Any  # the assistant's
    probs: Any  # the writer's, of the token
    rival_probs: Any  # the writer's, of the assistant's rivals

    @classmethod
    def joined(cls, parts: list["Examples"]) -> "Examples":
        columns = ([getattr(part, name) for part in parts] for name in cls.__slots__)
        return cls(*(np.concatenate(column).astype(np.float32) for column in columns))


def as_written(opinion: Opinion, answer: TrueAnswer) -> Examples:
    top_ids, top_probs = np.array(answer["top_ids"]), np.array(answer["top_probs"])
    return _examples(opinion, np.array(answer["probs"]), top_ids, top_probs)


def redrawn(
    opinion: Opinion, answer: TrueAnswer, temperature: float, rng: np.random.Generator
) -> Examples:
    """Each step drawn again at another temperature, with no further run of either model."""
    other = np.exp(rng.uniform(np.log(0.2), np.log(_HOTTEST_REDRAW)))
    top_ids, steps = np.array(answer["top_ids"]), np.arange(len(opinion.tokens))
    top_probs = np.array(answer["top_probs"]) ** (temperature / other)
    top_probs /= top_probs.sum(1, keepdims=True)
    picks = (top_probs.cumsum(1)[:, :-1] < rng.random((len(steps), 1))).sum(1)
    tokens = top_ids[steps, picks]

    known = np.column_stack([opinion.tokens, opinion.rivals])
    log_probs = np.column_stack([opinion.log_probs, opinion.rival_log_probs])
    is_token = known == tokens[:, None]
    unknown = opinion.rival_log_probs[:, -1] - rng.exponential(1.5, len(steps))
    order = np.argsort(np.where(is_token, np.inf, -log_probs))[:, :RIVALS]
    view = replace(
        opinion,
        tokens=tokens,
        log_probs=np.where(is_token.any(1), (log_probs * is_token).sum(1), unknown),
        rivals=np.take_along_axis(known, order, 1),
        rival_log_probs=np.take_along_axis(log_probs, order, 1),
    )
    return _examples(view, top_probs[steps, picks], top_ids, top_probs)


def misread(opinion: Opinion, answer: TrueAnswer, rng: np.random.Generator) -> Examples:
    """As by an assistant that is badly wrong for the text, at some or all of its steps."""
    count = len(opinion.tokens)
    lost, elsewhere = rng.random(count) < rng.uniform(0.3, 1.3), rng.permutation(count)
    rival_log_probs = opinion.rival_log_probs[elsewhere] * rng.uniform(0.3, 1)
    rival_log_probs -= np.logaddexp.reduce(rival_log_probs, 1, keepdims=True) + rng.exponential(2)
    view = replace(
        opinion,
        log_probs=np.where(
            lost, rival_log_probs[:, 3] - rng.exponential(4, count), opinion.log_probs
        ),
        rivals=np.where(lost[:, None], opinion.rivals[elsewhere], opinion.rivals),
        rival_log_probs=np.where(lost[:, None], rival_log_probs, opinion.rival_log_probs),
    )
    return as_written(view, answer)


def _examples(opinion: Opinion, probs: Any, top_ids: Any, top_probs: Any) -> Examples:
    rival_probs = ((opinion.rivals[:, :, None] == top_ids[:, None]) * top_probs[:, None]).sum(2)
    return Examples(features(opinion), opinion.rival_log_probs, probs, rival_probs)
