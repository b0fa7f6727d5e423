"""Inverse transform (Kuditipudi et al. 2024): one keyed quantile, taken along a keyed order.

The emitted token's place tends to lie near that quantile. In unmarked text the two are independent
uniforms, so their distance d has density 2 (1 - d), and (1 - d)^2 is the pivot.
"""

from collections.abc import Mapping

import numpy as np

from pivotmark.arrays import Floats, TokenIds
from pivotmark.randomness.native import Native
from pivotmark.randomness.steps import Steps
from pivotmark.schemes.order import token_at
from pivotmark.schemes.scheme import Scheme, Step
from pivotmark.stats.evidence import Score
from pivotmark.stats.marked import INVERSE

_HALF_STEP = 2.0**-33  # of the uniforms' grid; it keeps the pivot below 1


class InverseTransform(Scheme):
    name = "inverse"
    marked = INVERSE
    source: Native

    def __init__(self, source: Native) -> None:
        self.source = source

    def sample(self, step: Step) -> int:
        quantile = self.source.shared_uniforms(step.context, 1)[0, 0]
        return token_at(step, self.source.uniforms, quantile)

    def score(self, steps: Steps) -> tuple[Floats, Mapping[str, Score]]:
        return steps.map(self._pivots), {}

    def _pivots(self, contexts: TokenIds, tokens: TokenIds) -> Floats:
        quantiles = self.source.shared_uniforms(contexts, 1)[:, 0]
        return (1 - _HALF_STEP - np.abs(quantiles - self.source.uniforms(contexts, tokens))) ** 2
