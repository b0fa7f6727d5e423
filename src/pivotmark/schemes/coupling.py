"""Maximal coupling (Xie et al. 2024): a keyed uniform chooses between green and red tokens.

Green is chosen with just the probability that the model gives it, so a green token goes with a
small uniform and a red one with a large one.
"""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from pivotmark.arrays import Floats, TokenIds
from pivotmark.randomness.native import Native, NativeGreen
from pivotmark.randomness.steps import Steps
from pivotmark.schemes.scheme import Scheme, Step
from pivotmark.settings import Setting, number
from pivotmark.stats.evidence import Score
from pivotmark.stats.marked import COUPLING


class Coupling(Scheme):
    name = "coupling"
    settings: ClassVar[Mapping[str, Setting]] = {"ratio": number(0.001, 0.999, 0.5)}
    marked = COUPLING
    source: Native

    def __init__(self, source: Native, ratio: float) -> None:
        self.source, self._list = source, NativeGreen(source, ratio)

    def sample(self, step: Step) -> int:
        tokens, probabilities = step.support()
        green = probabilities * self._list.green(step.context, tokens[None])[0]
        is_green = self.source.shared_uniforms(step.context, 1)[0, 0] <= green.sum()
        return step.draw(tokens, green if is_green else probabilities - green)

    def score(self, steps: Steps) -> tuple[Floats, Mapping[str, Score]]:
        return steps.map(self._pivots), {}

    def _pivots(self, contexts: TokenIds, tokens: TokenIds) -> Floats:
        uniforms = self.source.shared_uniforms(contexts, 1)[:, 0]
        return np.abs(self._list.green(contexts, tokens) - uniforms)
