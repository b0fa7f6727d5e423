"""The second look: what a detected document shows without the text that it shares."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pivotmark.arrays import Bools, Ints
from pivotmark.stats.locating.answers import Span
from pivotmark.verify.overlap.sharing import Held
from pivotmark.verify.overlap.shingles import covered
from pivotmark.verify.result import Own, Result

# Under one key, answers on one subject fall into the same sentences here and there. Those are no
# shared text if the rest of the answer shows the mark as well.
_LONG = 60  # words in one stretch, which answers seldom have in common unless they are copies
_FEW_OTHERS, _FAINT = 2, -2.0  # with so few other holders, this log10 p of the rest is enough
_LITTLE = 0.1  # of the text with evidence; where less is shared, the evidence lies elsewhere
_NOISE = 1.0  # in log10 p: cutting any text can change a p-value by so much
_OF_THE_ORIGIN = 0.2  # the first document to hold so much of the text names its group
_HOLDERS_QUANTILE = 0.7  # above the median, since an edit hides a holder from some shingles


class Look(NamedTuple):
    """What the second look needs of the first."""

    held: Held
    log10_pvalue: float
    passages: Sequence[Sequence[Any]]  # each starts with its start and end
    unproven: Sequence[Sequence[int]]

    @classmethod
    def of(cls, held: Held, result: Result) -> "Look":
        return cls(held, result.log10_pvalue or 0.0, result.passages, result.unproven)


def shared_fields(
    look: Look, places: Ints, shared: tuple[Span, ...], own: Result, alpha: float
) -> dict[str, Any] | None:
    """A result's fields on shared text, or None if its evidence does not lie there.

    `places` are the starts of the compared words. `group` is still the origin's number.
    """
    proven = _within(places, look.passages) & ~_within(places, look.unproven)
    telling = proven[look.held.starts]
    telling |= not telling.any()
    holders = np.sort(look.held.holders[telling])
    others = int(holders[int(_HOLDERS_QUANTILE * len(holders))]) - 1
    part = (proven & covered(len(places), *look.held.stretches.T)).sum() / max(proven.sum(), 1)
    if _lies_elsewhere(look, own, part, others, -math.log10(alpha)):
        return None
    origins, counts = np.unique(look.held.origins[telling], return_counts=True)
    return {
        "shared_with": others,
        "group": int(
            origins[np.argmax(counts >= min(_OF_THE_ORIGIN * len(holders), counts.max()))]
        ),
        "shared": shared,
        "own": Own(own.verdict, own.log10_pvalue, own.scored_tokens, own.passages),
    }


def _lies_elsewhere(look: Look, own: Result, part: float, others: int, needed: float) -> bool:
    """`part` of the text with evidence is shared, and a detection needs so many powers of ten."""
    rest = own.log10_pvalue or 0.0
    lost = rest - look.log10_pvalue
    if own.detected:
        scattered = part < 0.5 and np.diff(look.held.stretches).max() < _LONG
        widely_held = others > _FEW_OTHERS and part >= _LITTLE
        return scattered or lost < (2 * _NOISE if widely_held else needed)
    if own.verdict != "not_detected":
        return False
    return (part < _LITTLE and lost < _NOISE) or (
        others <= _FEW_OTHERS and rest <= _FAINT and lost < needed
    )


def _within(places: Ints, spans: Sequence[Sequence[Any]]) -> Bools:
    edges = np.array([span[:2] for span in spans], np.int64).reshape(-1, 2)
    return covered(len(places), *places.searchsorted(edges).T)
