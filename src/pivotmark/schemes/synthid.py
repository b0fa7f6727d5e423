"""SynthID's tournament (Dathathri et al. 2024): each layer's larger value wins a knockout round.

The pivot ranks a weighted total of the token's layer values in that total's exact null law.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from pivotmark.arrays import Floats, Ints, TokenIds
from pivotmark.jit import kernel, reducing_kernel
from pivotmark.randomness.native import Native, NativeLayers
from pivotmark.randomness.source import LayerSource, LayerValues
from pivotmark.randomness.steps import Steps
from pivotmark.schemes.scheme import Scheme, Step
from pivotmark.settings import Setting, choice, integer
from pivotmark.stats import marked
from pivotmark.stats.evidence import Score
from pivotmark.stats.laws import Binomial

_SCORED_LEVELS = 16  # finer values add under 0.4% of information and a much longer null law
_CHUNK = 1 << 14


def layer_weights(depth: int) -> Ints:
    """In proportion to a layer's expected gain, which falls as earlier ones use up the entropy."""
    return np.rint(32 / (1 + np.arange(depth) / 16) ** 2).clip(1).astype(np.int64)


class SynthId(Scheme):
    name = "synthid"
    settings: ClassVar[Mapping[str, Setting]] = {
        "layers": integer(1, 256, 30),
        "g": choice("binary", "uniform"),
    }
    source: LayerSource

    def __init__(self, source: LayerSource) -> None:
        self.source, self.marked = source, marked.tournament(source.depth)
        self._weights = layer_weights(source.depth) * source.distinct_layers()
        self._dropped_bits = max(source.levels // _SCORED_LEVELS, 1).bit_length() - 1

    @classmethod
    def native(cls, source: Native, **settings: Any) -> Self:
        levels = 2 if settings["g"] == "binary" else 256
        return cls(NativeLayers(source, settings["layers"], levels))

    def law(self, step: Step) -> tuple[TokenIds, Floats]:
        """The distribution of the tournament's winner."""
        tokens, probabilities = step.support()
        layers = self.source.layers(self.source.states(self.source.seeds(step.context), tokens))
        if self.source.levels == 2:
            return tokens, _play_binary(probabilities, layers)
        return tokens, play(probabilities, layers, self.source.levels)

    def sample(self, step: Step) -> int:
        return step.draw(*self.law(step))

    def score(self, steps: Steps) -> tuple[Floats, Mapping[str, Score]]:
        values = steps.map(self._pivots_and_counts)
        pivots = np.ascontiguousarray(values[:, 0])
        if self.source.levels > 2:
            return pivots, {}
        law = Binomial(int(np.count_nonzero(self._weights)), self.source.rate)
        return pivots, {"count": Score(np.ascontiguousarray(values[:, 1]), law)}

    def _pivots_and_counts(self, contexts: TokenIds, tokens: TokenIds) -> Floats:
        states = self.source.states(self.source.seeds(contexts), tokens)
        if self.source.state_count:
            states &= self.source.state_count - 1
            totals = self._totals_of_every_state.take(states, axis=1)
        else:
            totals = self._totals(states)
        return _rank(totals, self._null_tail, self.source.tie_breaks(states))

    def _totals(self, states: Ints) -> Any:
        return _layer_totals(self.source.layers(states), self._weights, self._dropped_bits)

    @cached_property
    def _totals_of_every_state(self) -> Any:
        count = self.source.state_count or 0
        chunks = (np.arange(start, min(start + _CHUNK, count)) for start in range(0, count, _CHUNK))
        return np.hstack([self._totals(states) for states in chunks])

    @cached_property
    def _null_tail(self) -> Floats:
        """P0(weighted total >= t) for t = 0, 1, ..., one past the largest."""
        if self.source.state_count:
            law = np.bincount(self._totals_of_every_state[0]) / self.source.state_count
        else:
            rate, levels = self.source.rate, min(self.source.levels, _SCORED_LEVELS)
            chances = [1 - rate, rate] if levels == 2 else [1 / levels] * levels
            law = np.ones(1)
            for weight in self._weights[self._weights > 0]:
                layer = np.zeros((levels - 1) * weight + 1)
                layer[::weight] = chances
                law = np.convolve(law, layer)
        return np.append(law[::-1].cumsum()[::-1], 0).clip(0, 1)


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


@kernel
def _layer_totals(layers: LayerValues, weights: Ints, dropped_bits: int) -> Any:
    """Two rows: the weighted total, and the plain total of the layers that count."""
    totals = np.zeros((2, layers.shape[1]), np.uint16)
    weighted, plain = totals[0], totals[1]
    for layer in range(len(layers)):
        values, weight = layers[layer], np.uint16(weights[layer])
        if weight:
            for row in range(len(values)):
                weighted[row] += weight * np.uint16(values[row] >> (dropped_bits & 7))
                plain[row] += values[row]
    return totals


@kernel
def _rank(totals: Any, tail: Floats, ties: Floats) -> Floats:
    values = np.empty((len(ties), 2))
    for row in range(len(ties)):
        above, from_here = tail[totals[0, row] + 1], tail[totals[0, row]]
        values[row, 0] = 1 - above - ties[row] * (from_here - above)
        values[row, 1] = totals[1, row]
    return values
