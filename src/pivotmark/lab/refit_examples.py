"""Examples for fitting the assistant: its view of a token beside the writer's true distribution."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pivotmark.assist import race_cells
from pivotmark.assist.features import features
from pivotmark.assist.opinions import Opinion
from pivotmark.assist.races import RIVALS, Races, candidates, regrouped
from pivotmark.assist.weighing import exponentials
from pivotmark.lab.replay import Replay
from pivotmark.lab.truth import TrueAnswer

KEYS = 6
_HOTTEST_REDRAW = 0.8  # any hotter, and the recorded top of a distribution misses too much of it


@dataclass(frozen=True, slots=True)
class Examples:
    features: Any
    probs: Any  # the writer's, of the token
    top_rival_probs: Any  # the writer's, of the assistant's first rival
    cells: Any  # a column for each imagined key

    @classmethod
    def joined(cls, parts: list["Examples"]) -> "Examples":
        columns = ([getattr(part, name) for part in parts] for name in cls.__slots__)
        return cls(*(np.concatenate(column) for column in columns))


def as_written(opinion: Opinion, answer: TrueAnswer, rng: np.random.Generator) -> Examples:
    top_ids, top_probs = np.array(answer["top_ids"]), np.array(answer["top_probs"])
    return _examples(opinion, np.array(answer["probs"]), top_ids, top_probs, rng)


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

    known, log_probs = candidates(opinion)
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
    return _examples(view, top_probs[steps, picks], top_ids, top_probs, rng)


def misread(opinion: Opinion, rng: np.random.Generator) -> Opinion:
    """As by an assistant that is badly wrong for the text, at some or all of its steps."""
    count = len(opinion.tokens)
    lost, elsewhere = rng.random(count) < rng.uniform(0.3, 1.3), rng.permutation(count)
    rival_log_probs = opinion.rival_log_probs[elsewhere] * rng.uniform(0.3, 1)
    rival_log_probs -= np.logaddexp.reduce(rival_log_probs, 1, keepdims=True) + rng.exponential(2)
    return replace(
        opinion,
        log_probs=np.where(
            lost, rival_log_probs[:, 3] - rng.exponential(4, count), opinion.log_probs
        ),
        rivals=np.where(lost[:, None], opinion.rivals[elsewhere], opinion.rivals),
        rival_log_probs=np.where(lost[:, None], rival_log_probs, opinion.rival_log_probs),
    )


def own_opinion(answer: TrueAnswer, temperature: float, rng: np.random.Generator) -> Opinion:
    """About what the writer itself would say, given the prompt."""
    tokens = np.column_stack([answer["ids"], answer["top_ids"]]).astype(np.uint32)
    probs = np.column_stack([answer["probs"], answer["top_probs"]])
    logits = temperature * np.log(probs + 1e-45) + rng.normal(0, 0.15, probs.shape)  # rounding
    logits[:, 1:][tokens[:, 1:] == tokens[:, :1]] = -np.inf
    log_probs = (logits - np.logaddexp.reduce(logits, 1, keepdims=True)).astype(np.float32)
    order = 1 + np.argsort(-log_probs[:, 1:])[:, :-1]
    rivals = (np.take_along_axis(each, order, 1) for each in (tokens, log_probs))
    return Opinion(tokens[:, 0], log_probs[:, 0], next(rivals), next(rivals), 0, True)


def on_words(races: Races, replays: tuple[Replay, Replay], rng: np.random.Generator) -> Examples:
    """`replays` have a free opening, as most keys do, and none.

    A number that the verifier may not use is drawn afresh, so that nothing is learnt from it.
    """
    assert races.contexts is not None
    weights, cells = race_cells.rival_weights(races.rival_log_probs, races.usable[:, 1:]), []
    weights[~weights.any(axis=1), 0] = 1
    for replay in [*replays[:1] * 3, replays[1]] * KEYS:
        times = exponentials(replay.source(rng), races.contexts, races.runners)
        times = np.where(races.usable, times, rng.standard_exponential(times.shape))
        cells.append(race_cells.cells(times[:, 0], times[:, 1:], weights))
    ran = replays[0].time_run(races.contexts[:, :2], races.runners[:, :2])
    probs = np.where(races.usable[:, 0] & (ran[:, 0] > 0), ran[:, 0].clip(max=1), 1)
    return Examples(races.features, probs, ran[:, 1], np.column_stack(cells))


def _examples(
    opinion: Opinion, probs: Any, top_ids: Any, top_probs: Any, rng: np.random.Generator
) -> Examples:
    """The race ends at Z ~ Exp(1); then the winner's E is pZ, and a rival's is P Z + Exp(1)."""
    opinion = regrouped(opinion, *(part[:, : 1 + RIVALS] for part in candidates(opinion)))
    rival_probs = ((opinion.rivals[:, :, None] == top_ids[:, None]) * top_probs[:, None]).sum(2)
    weights = race_cells.rival_weights(opinion.rival_log_probs, np.ones(rival_probs.shape, bool))
    cells = []
    for ends in rng.standard_exponential((KEYS, len(probs))):
        rivals = rival_probs * ends[:, None] + rng.standard_exponential(rival_probs.shape)
        cells.append(race_cells.cells(probs * ends, rivals, weights))
    return Examples(features(opinion), probs, rival_probs[:, 0], np.column_stack(cells))
