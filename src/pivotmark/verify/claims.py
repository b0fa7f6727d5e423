"""One result for a document in which several keys are detected.

Each key has found its passages alone, so they may overlap: a passage can run on into another
key's, and a rewrite keeps some of the first key's pivots. Places are those of the document as
given, the only measure that keys with different tokenizers and readings share.
"""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from pivotmark.arrays import Bools, Ints
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.locating.locate import along
from pivotmark.stats.locating.ownership import owners
from pivotmark.stats.testing.stretch import ASSISTED_WEIGHT, scan
from pivotmark.verify.judge import Judge
from pivotmark.verify.result import Passage, Result, Share
from pivotmark.verify.rows import Rows

# In nats: a change of key where some key's passage starts or ends, and anywhere else.
_AT_AN_EDGE, _ELSEWHERE = 2.0, 7.0


@dataclass(frozen=True, slots=True)
class Claim:
    """One detected key's view of the document."""

    result: Result
    evidence: Evidence
    tokens: Ints  # where each token starts
    cost: float

    @classmethod
    def of(cls, result: Result, rows: Rows, evidence: Evidence, judge: Judge) -> "Claim":
        cost = judge.costs(rows)[0] + evidence.log_searched
        if "assisted" in evidence.scores:  # the plain scan then has only part of the level
            cost -= math.log1p(-ASSISTED_WEIGHT)
        return cls(result, evidence, rows.offsets(0, np.arange(len(rows.batch[0]))), float(cost))

    @property
    def pivots(self) -> Ints:
        """Where each scored token starts."""
        return self.tokens[self.evidence.positions]


def settled(claims: list[Claim]) -> Result:
    """The first claim's result, with every key's passages and a share that covers them all."""
    passages = [passage for claim in claims for passage in claim.result.passages]
    passages.sort(key=_place)
    if any(one.end > following.start for one, following in pairwise(passages)):
        passages = sorted(_divided(claims, passages), key=_place)
    return replace(claims[0].result, passages=tuple(passages), share=_share(claims, passages))


def _place(passage: Passage) -> tuple[int, int]:
    return passage.start, passage.end


def _divided(claims: list[Claim], passages: list[Passage]) -> list[Passage]:
    """Each contested stretch goes to the key with the more evidence in it."""
    edges = np.array([_place(passage) for passage in passages]).ravel()
    cuts = np.unique(np.concatenate([edges, *(claim.pivots for claim in claims)]))
    gains = np.zeros((len(cuts), len(claims)), np.float32)
    for column, claim in zip(gains.T, claims, strict=True):
        np.add.at(column, cuts.searchsorted(claim.pivots), along(claim.evidence, 0))
        column[~_covered(cuts, list(claim.result.passages))] = -np.inf
    owner = owners(gains, np.where(np.isin(cuts, edges), _AT_AN_EDGE, _ELSEWHERE))
    divided = []
    for index, claim in enumerate(claims):
        runs = cuts[np.flatnonzero(np.diff(owner == index, prepend=False))].reshape(-1, 2)
        divided += _kept(claim, runs)
    return divided


def _kept(claim: Claim, runs: Ints) -> list[Passage]:
    """What is left of a key's passages. A part must pass the scan, which covers any choice."""
    parts, places, log10_level = [], claim.pivots, math.log10(claim.result.alpha or 1)
    for passage in claim.result.passages:
        own = runs[(runs[:, 1] > passage.start) & (runs[:, 0] < passage.end)]
        for start, end in own.clip(passage.start, passage.end).tolist():
            log10_p = passage.log10_pvalue
            if (start, end) != _place(passage):
                stretch = np.array([[*places.searchsorted([start, end]), len(places)]])
                log_p = min(float(scan(claim.evidence, stretch)[0]) + claim.cost, 0.0)
                log10_p = max(log10_p, log_p / math.log(10))
            parts.append(Passage(start, end, log10_p, passage.key))
    if significant := [part for part in parts if part.log10_pvalue <= log10_level]:
        return significant
    # As for one key, thin evidence still gets a passage. If none is left, the marks truly overlap.
    if telling := [part for part in parts if part.log10_pvalue < 0]:
        return [min(telling, key=lambda part: part.log10_pvalue)]
    return list(claim.result.passages)


def _covered(places: Ints, passages: list[Passage]) -> Bools:
    starts, ends = np.sort([_place(passage) for passage in passages], axis=0).T
    return starts.searchsorted(places, "right") > ends.searchsorted(places, "right")


def _share(claims: list[Claim], passages: list[Passage]) -> Share:
    """The first key's tokens inside any passage. The keys' margins add up."""
    estimate = float(_covered(claims[0].tokens, passages).mean())
    shares = [claim.result.share for claim in claims if claim.result.share]
    below = sum(share.estimate - share.low for share in shares)
    above = sum(share.high - share.estimate for share in shares)
    low = max(estimate - below, *(share.low for share in shares))
    return Share(estimate, min(low, estimate), min(estimate + above, 1.0))
