"""SynthID's tournament (Dathathri et al. 2024): each layer's larger value wins a knockout round.

The pivot ranks a weighted total of the token's layer values in that total's null law.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from pivotmark.arrays import Floats, TokenIds
from pivotmark.jit import kernel, reducing_kernel
from pivotmark.randomness.native import Native, NativeLayers
from pivotmark.randomness.source import LayerSource, LayerValues
from pivotmark.randomness.steps import Steps
from pivotmark.schemes.layer_totals import COUNT, LayerTotals
from pivotmark.schemes.scheme import Scheme, Step
from pivotmark.settings import Setting, choice, integer
from pivotmark.stats import marked
from pivotmark.stats.evidence import Score


class SynthId(Scheme):
    name = "synthid"
    settings: ClassVar[Mapping[str, Setting]] = {
        "layers": integer(1, 256, 30),
        "g": choice("binary", "uniform"),
    }
    source: LayerSource

    def __init__(self, source: LayerSource, candidates: int | None = None) -> None:
        """With `candidates`, only so many of the likeliest tokens enter the tournament."""
        self.source, self.marked = source, marked.tournament(source.depth)
        self._totals, self._candidates = LayerTotals(source), candidates

    @classmethod
    def native(cls, source: Native, **settings: Any) -> Self:
        levels = 2 if settings["g"] == "binary" else 256
        return cls(NativeLayers(source, settings["layers"], levels))

    def law(self, step: Step) -> tuple[TokenIds, Floats]:
        """The distribution of the tournament's winner."""
        tokens, probabilities = step.support(self._candidates)
        layers = self.source.layers(self.source.states(self.source.seeds(step.context), tokens))
        if self.source.levels == 2:
            return tokens, _play_binary(probabilities, layers)
        return tokens, play(probabilities, layers, self.source.levels)

    def sample(self, step: Step) -> int:
        return step.draw(*self.law(step))

    def score(self, steps: Steps) -> tuple[Floats, Mapping[str, Score]]:
        values = steps.map(self._totals.measure)
        pivots = self._totals.pivots(values, steps.bounds)
        if self.source.levels > 2:
            return pivots, {}
        return pivots, {"count": Score(values[:, COUNT].astype(float), self._totals)}


@kernel
def play(probabilities: Floats, layers: LayerValues, levels: int) -> Floats:
    """Update the law in place, once per layer: a token beats lower values and half of its own."""
    for values in layers:
        factors = np.zeros(levels)
        for index in range(len(values)):
            factors[values[index]] += probabilities[index]
        total, below = factors.sum(), 0.0
        for level in range(levels):
            below, factors[level] = below + factors[level], (factors[level] + 2 * below) / total**2
        for index in range(len(values)):
            probabilities[index] *= factors[values[index]]
    return probabilities


@reducing_kernel
def _play_binary(probabilities: Floats, layers: LayerValues) -> Floats:
    """`play` for two levels, in a form that vectorises."""
    for layer in range(len(layers)):
        values, zeros, total = layers[layer], 0.0, 0.0
        for index in range(len(values)):
            zeros += 0.0 if values[index] else probabilities[index]
            total += probabilities[index]
        loses, wins = zeros / total**2, (total + zeros) / total**2
        for index in range(len(values)):
            probabilities[index] *= wins if values[index] else loses
    return probabilities
