"""WaterMax (Giboulot and Furon 2024): draft each chunk several times and keep the best scorer.

A token's score is the standard normal at its uniform, which is the pivot.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import log_ndtr, ndtri

from pivotmark.arrays import Floats, Ints
from pivotmark.randomness.native import Native
from pivotmark.randomness.steps import Steps
from pivotmark.schemes.selector import Draft, Selector
from pivotmark.settings import Setting, integer
from pivotmark.stats.evidence import Score
from pivotmark.stats.marked import MarkedLaw, shifted_normal
from pivotmark.units.batch import TokenBatch


@dataclass(frozen=True, slots=True)
class Normal:
    """Each token's score is a standard normal."""

    def log_tail(self, totals: Floats, bounds: Ints) -> Floats:
        counts = np.diff(bounds)
        return np.where(counts > 0, log_ndtr(-totals / np.sqrt(counts.clip(1))), 0.0)


class WaterMax(Selector):
    name = "watermax"
    settings: ClassVar[Mapping[str, Setting]] = {
        "drafts": integer(2, 64, 4),
        "chunk": integer(1, 1024, 8),
    }
    unbiased = False  # only nearly: equal drafts share a score, which favours the odd one out
    source: Native

    def __init__(self, source: Native, drafts: int, chunk: int) -> None:
        self.source, self.drafts, self.chunk = source, drafts, chunk
        self.marked = _marked(drafts, chunk)

    def best(self, written: Draft, drafts: Sequence[Draft], rng: np.random.Generator) -> int:
        """The index of the continuation of `written` that has the smallest p-value."""
        evidence = self.evidence(TokenBatch.of([written.ids + draft.ids for draft in drafts]))
        is_new = evidence.positions >= written.length
        owners = np.arange(len(drafts)).repeat(evidence.counts)[is_new]
        counts = np.bincount(owners, minlength=len(drafts))
        totals = np.bincount(owners, ndtri(evidence.pivots[is_new]), len(drafts))
        # A draft with nothing to score, such as the answer's end, must keep its chance.
        unscored = rng.standard_normal(len(drafts))
        return int(np.where(counts > 0, totals / np.sqrt(counts.clip(1)), unscored).argmax())

    def score(self, steps: Steps) -> tuple[Floats, Mapping[str, Score]]:
        uniforms = steps.map(self.source.uniforms)
        return uniforms, {"sum": Score(ndtri(uniforms), Normal())}


def _marked(drafts: int, chunk: int) -> MarkedLaw:
    # The expected largest of the drafts' normals (Blom's formula), spread over a chunk.
    shift = ndtri((drafts - 0.375) / (drafts + 0.25)) / math.sqrt(chunk)
    return shifted_normal(shift, chunk)
