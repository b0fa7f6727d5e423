"""The model's opinion in a key's terms: whose numbers each step may look at. No secret enters."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pivotmark.arrays import Bools, Floats, Ints, TokenIds
from pivotmark.assist.opinions import Opinion
from pivotmark.assist.race_cells import SHARPNESS

RIVALS = 16
UNMARKED = 0.06  # the least assumed share of unmarked steps, so that one edit cannot sink a text
NAMELESS = -1  # a candidate to which the key gives no number
_ABSENT = -30.0  # the log probability of a place in a row that no rival fills
# A sound model's top choice is right for a third of human prose, and the n-grams' for a seventh.
_FEWEST_GUESSED = 0.08


@dataclass(frozen=True, slots=True)
class Races:
    """A row for each step. Columns are the runners: what was written, then its rivals.

    No number is usable twice in a document. That alone makes the p-value hold.
    """

    positions: Ints  # of the unit that the step's score counts for
    unmarked: Floats  # the assumed chance that the step carries no mark
    features: Any
    runners: TokenIds
    rival_log_probs: Any
    usable: Bools
    is_pivot: Bools  # whether the first runner's number is that unit's pivot
    contexts: TokenIds | None = None  # [steps, runners, 2], unless they are the tokens before

    def __getitem__(self, rows: Any) -> "Races":
        parts: dict[str, Any] = {name: getattr(self, name) for name in self.__slots__}
        return replace(self, **{n: part[rows] for n, part in parts.items() if part is not None})


def is_lost(opinion: Opinion) -> bool:
    """Whether the model so seldom guesses the text that it is best ignored."""
    guessed = opinion.log_probs > opinion.rival_log_probs[:, 0]
    return not len(guessed) or guessed.mean() < _FEWEST_GUESSED


def candidates(opinion: Opinion) -> tuple[Any, Any]:
    """Each step's tokens and their log probabilities, the written one first."""
    return (
        np.column_stack([opinion.tokens, opinion.rivals]),
        np.column_stack([opinion.log_probs, opinion.rival_log_probs]),
    )


def grouped(names: Ints, log_probs: Any) -> tuple[Ints, Any, Bools]:
    """Join each step's candidates of one name: the first one's group, then the likeliest others.

    Returns a column of each group, its log probability, and whether it exists and has a name.
    """
    same = names[:, :, None] == names[:, None]
    masses = np.einsum("sij,sj->si", same, np.exp(SHARPNESS * log_probs.clip(min=_ABSENT)))
    masses[same.argmax(2) < np.arange(names.shape[1])] = 0
    ranks = np.column_stack([np.full(len(names), -np.inf), -masses[:, 1:]])
    columns = np.argsort(ranks, kind="stable")[:, : 1 + RIVALS]
    masses, names = (np.take_along_axis(each, columns, 1) for each in (masses, names))
    log_masses = np.log(masses.clip(min=np.exp(SHARPNESS * _ABSENT))) / SHARPNESS
    return columns, log_masses.astype(np.float32), (masses > 0) & (names != NAMELESS)


def regrouped(opinion: Opinion, tokens: Any, log_probs: Any) -> Opinion:
    """The inverse of `candidates`."""
    return replace(
        opinion,
        tokens=tokens[:, 0],
        log_probs=log_probs[:, 0],
        rivals=tokens[:, 1:],
        rival_log_probs=log_probs[:, 1:],
    )
