"""Gamma-reweight (Hu et al. 2024) and DiPmark (Wu et al. 2023): favour the end of a keyed order.

The first `alpha` of the probability is dropped and the last `alpha` doubled. An order and its
reverse average to the model's distribution, and a keyed bit makes the two equally likely. The
pivot is the token's place in the order.
"""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from pivotmark.arrays import Floats, TokenIds
from pivotmark.randomness.native import Native
from pivotmark.randomness.steps import Steps
from pivotmark.schemes.order import token_at
from pivotmark.schemes.scheme import Scheme, Step
from pivotmark.settings import Setting, number
from pivotmark.stats import marked
from pivotmark.stats.evidence import Score
from pivotmark.stats.laws import Binomial


class Reweight(Scheme):
    name = "reweight"
    source: Native

    def __init__(self, source: Native, alpha: float = 0.5) -> None:
        self.source, self.alpha, self.marked = source, alpha, marked.reweighted(alpha)

    def sample(self, step: Step) -> int:
        # The inverse of the new cumulative, (C - alpha)+ + (C - 1 + alpha)+, at a free uniform.
        drawn = step.rng.random()
        return token_at(step, self._places, min(drawn + self.alpha, (drawn + 1) / 2))

    def score(self, steps: Steps) -> tuple[Floats, Mapping[str, Score]]:
        return steps.map(self._places), {}

    def _places(self, contexts: TokenIds, tokens: TokenIds) -> Floats:
        is_reversed = self.source.shared_uniforms(contexts, 1)[:, 0] > 0.5
        return np.abs(self.source.uniforms(contexts, tokens) - is_reversed.astype(float))


class DiPmark(Reweight):
    name = "dipmark"
    settings: ClassVar[Mapping[str, Setting]] = {"alpha": number(0.01, 0.5, 0.45)}

    def score(self, steps: Steps) -> tuple[Floats, Mapping[str, Score]]:
        places = steps.map(self._places)
        return places, {"count": Score((places > 0.5).astype(float), Binomial(1, 0.5))}
