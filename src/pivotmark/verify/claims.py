"""One result for a document in which several keys are detected.

Each key has found its passages alone, so they may overlap: a passage can run on into another
key's, and a rewrite keeps some of the first key's pivots. Places are those of the document as
given, the only measure that keys with different tokenizers and readings share.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pivotmark.arrays import Bools, Floats, Ints
from pivotmark.stats.locating.answers import Passage, Share
from pivotmark.stats.locating.ownership import owners
from pivotmark.stats.testing.stretch import best_stretch
from pivotmark.verify.judge import Trial

# In nats: a change of key where some key's passage starts or ends, and anywhere else.
_AT_AN_EDGE, _ELSEWHERE = 2.0, 7.0


@dataclass(frozen=True, slots=True)
class Claim:
    """One detected key's view of the document."""

    trial: Trial
    passages: list[Passage]
    share: Share
    pivots: Ints  # where each scored unit starts
    log_ratios: Floats

    @classmethod
    def of(cls, trial: Trial, passages: Sequence[Passage], share: Share) -> "Claim":
        return cls(trial, list(passages), share, *trial.along())

    def log10_pvalue(self, start: int, end: int) -> float:
        """Of the strongest stretch between two places, which covers any choice of them."""
        scored, row = self.trial.scored, self.trial.row
        first, last = scored.evidence.bounds[row] + self.pivots.searchsorted([start, end])
        log_p = best_stretch(scored.evidence, np.array([[first, last, len(self.pivots)]]))[0]
        return min(float(log_p + scored.costs[row]) + scored.evidence.log_searched, 0) / math.log(
            10
        )


def settled(claims: list[Claim], log10_level: float) -> tuple[tuple[Passage, ...], Share]:
    """Every key's passages, and a share that covers them all."""
    passages = sorted((passage for claim in claims for passage in claim.passages), key=_place)
    if any(one.end > following.start for one, following in pairwise(passages)):
        passages = sorted(_divided(claims, passages, log10_level), key=_place)
    return tuple(passages), _share(claims, passages)


def _place(passage: Passage) -> tuple[int, int]:
    return passage.start, passage.end


def _divided(claims: list[Claim], passages: list[Passage], log10_level: float) -> list[Passage]:
    """Each contested stretch goes to the key with the more evidence in it."""
    edges = np.array([_place(passage) for passage in passages]).ravel()
    cuts = np.unique(np.concatenate([edges, *(claim.pivots for claim in claims)]))
    gains = np.zeros((len(cuts), len(claims)), np.float32)
    for column, claim in zip(gains.T, claims, strict=True):
        np.add.at(column, cuts.searchsorted(claim.pivots), claim.log_ratios)
        column[~_covered(cuts, claim.passages)] = -np.inf
    owner = owners(gains, np.where(np.isin(cuts, edges), _AT_AN_EDGE, _ELSEWHERE))
    divided = []
    for index, claim in enumerate(claims):
        runs = cuts[np.flatnonzero(np.diff(owner == index, prepend=False))].reshape(-1, 2)
        divided += _kept(claim, runs, log10_level)
    return divided


def _kept(claim: Claim, runs: Ints, log10_level: float) -> list[Passage]:
    """What is left of a key's passages. A part of one is tested again."""
    parts = []
    for passage in claim.passages:
        own = runs[(runs[:, 1] > passage.start) & (runs[:, 0] < passage.end)]
        for start, end in own.clip(passage.start, passage.end).tolist():
            log10_p = passage.log10_pvalue
            if (start, end) != _place(passage):
                log10_p = max(log10_p, claim.log10_pvalue(start, end))
            parts.append(Passage(start, end, log10_p, passage.key))
    if significant := [part for part in parts if part.log10_pvalue <= log10_level]:
        return significant
    # As for one key, thin evidence still gets a passage. If none is left, the marks truly overlap.
    if telling := [part for part in parts if part.log10_pvalue < 0]:
        return [min(telling, key=lambda part: part.log10_pvalue)]
    return claim.passages


def _covered(places: Ints, passages: list[Passage]) -> Bools:
    starts, ends = np.sort([_place(passage) for passage in passages], axis=0).T
    return starts.searchsorted(places, "right") > ends.searchsorted(places, "right")


def _share(claims: list[Claim], passages: list[Passage]) -> Share:
    """The first key's units inside any passage. The keys' margins add up."""
    first, shares = claims[0].trial, [claim.share for claim in claims]
    starts = first.scored.rows.offsets(first.row, np.arange(first.tokens))
    estimate = float(_covered(starts, passages).mean())
    below = sum(share.estimate - share.low for share in shares)
    above = sum(share.high - share.estimate for share in shares)
    low = max(estimate - below, *(share.low for share in shares))
    return Share(estimate, min(low, estimate), min(estimate + above, 1.0))
