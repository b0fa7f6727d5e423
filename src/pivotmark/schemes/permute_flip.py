"""Permute-and-flip (Zhao, Li and Wang 2024): emit the token with the largest p / (1 - u).

Its u is the pivot. The sampler leans towards likely tokens, with or without a key.
"""

from collections.abc import Mapping

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.randomness.native import Native
from pivotmark.randomness.steps import Steps
from pivotmark.schemes.race import race
from pivotmark.schemes.scheme import Scheme, Step
from pivotmark.stats.evidence import Score
from pivotmark.stats.marked import MarkedLaw


def _marked_cdf(p: Floats, q: float) -> Floats:
    # Against many small rivals, a token with 1 - u = p wins with chance exp(-p (1 - q) / q).
    odds = max((1 - q) / q, 1e-12)
    return np.expm1(-odds * p) / np.expm1(-odds)


class PermuteFlip(Scheme):
    name = "permute-flip"
    unbiased = False
    marked = MarkedLaw(name, _marked_cdf)
    source: Native

    def __init__(self, source: Native) -> None:
        self.source = source

    def sample(self, step: Step) -> int:
        return race(step, self.source.mixer, self.source.seeds(step.context), flip=True)

    def score(self, steps: Steps) -> tuple[Floats, Mapping[str, Score]]:
        return steps.map(self.source.uniforms), {}
