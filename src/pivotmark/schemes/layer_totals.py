"""A token's weighted total over the tournament's layers, and that total's null law.

Only native layers are independent. A table's few states are all counted instead. In the hashed
format, layers correlate by about 0.03 in a pattern that depends on the key, which moves the
total's variance by up to a tenth: enough to accuse a long document. There the law is sampled
under the key itself, from many more states than the document has.
"""

import threading
from functools import cached_property
from typing import Any

import numpy as np

from pivotmark.arrays import Floats, Ints, TokenIds
from pivotmark.jit import kernel
from pivotmark.randomness.source import LayerSource, LayerValues
from pivotmark.stats.laws import Binomial
from pivotmark.stats.laws.saddlepoint import TabulatedLaw
from pivotmark.wrapping import splitmix

WEIGHTED, COUNT, TIE_BREAK = range(3)

_SCORED_LEVELS = 16  # finer values add under 0.4% of information and a much longer null law
_CHUNK = 1 << 12
_FEWEST_SAMPLES = 1 << 18
_SAMPLES_PER_TOKEN = 48  # the sample's own error then adds at most 2% to a statistic's variance


def layer_weights(depth: int) -> Ints:
    """In proportion to a layer's expected gain, which falls as earlier ones use up the entropy."""
    return np.rint(32 * 0.945 ** np.arange(depth)).clip(1).astype(np.int64)


class LayerTotals:
    """It is also the `SumLaw` of the plain count of ones."""

    def __init__(self, source: LayerSource) -> None:
        self._source = source
        self._weights = layer_weights(source.depth) * source.distinct_layers()
        self._dropped_bits = max(source.levels // _SCORED_LEVELS, 1).bit_length() - 1
        self._sampled = not (source.independent or source.state_count)
        self._histograms: dict[int, Ints] = {}
        self._sampling = threading.RLock()

    def measure(self, contexts: TokenIds, tokens: TokenIds) -> Any:
        """Columns WEIGHTED, COUNT and TIE_BREAK."""
        source = self._source
        states = source.states(source.seeds(contexts), tokens)
        if source.state_count:
            totals = self._of_every_state.take(states & (source.state_count - 1), axis=1)
        else:
            totals = self._of_states(states)
        values = np.empty((len(states), 3))
        values[:, WEIGHTED], values[:, COUNT] = totals
        # From the whole state, so that steps which share a table entry break their ties apart.
        values[:, TIE_BREAK] = source.tie_breaks(states)
        return values

    def pivots(self, values: Floats, bounds: Ints) -> Floats:
        """Each weighted total's rank in the null law, as a uniform."""
        if not self._sampled:
            return _rank(values, self._exact_tail, 0.0)
        pivots = self._rank_in_sample(values, _FEWEST_SAMPLES)
        counts = bounds[1:] - bounds[:-1]
        for document in np.flatnonzero(counts * _SAMPLES_PER_TOKEN > _FEWEST_SAMPLES):
            own = slice(*bounds[document : document + 2])
            pivots[own] = self._rank_in_sample(values[own], _samples_for(counts[document]))
        return pivots

    def log_tail(self, totals: Floats, bounds: Ints) -> Floats:
        if not self._sampled:
            layers = int(np.count_nonzero(self._weights))
            return Binomial(layers, self._source.rate).log_tail(totals, bounds)
        sizes, tails = np.array(list(map(_samples_for, np.diff(bounds)))), np.zeros(len(totals))
        for size in set(sizes.tolist()):
            seen = self._histogram(size)[COUNT]
            law = TabulatedLaw(np.arange(len(seen), dtype=float), seen / size)
            tails[sizes == size] = law.log_tail(totals, bounds)[sizes == size]
        return tails

    def _of_states(self, states: Ints) -> Any:
        return _layer_totals(self._source.layers(states), self._weights, self._dropped_bits)

    @cached_property
    def _of_every_state(self) -> Any:
        count = self._source.state_count or 0
        chunks = (np.arange(start, min(start + _CHUNK, count)) for start in range(0, count, _CHUNK))
        return np.hstack([self._of_states(states) for states in chunks])

    @cached_property
    def _exact_tail(self) -> Floats:
        if self._source.state_count:
            return _tail(np.bincount(self._of_every_state[WEIGHTED]) / self._source.state_count)
        levels, law = min(self._source.levels, _SCORED_LEVELS), np.ones(1)
        for weight in self._weights:
            layer = np.zeros((levels - 1) * weight + 1)
            layer[::weight] = 1 / levels
            law = np.convolve(law, layer)
        return _tail(law)

    def _rank_in_sample(self, values: Floats, size: int) -> Floats:
        # The token counts as one more member of the sample, which makes its rank exactly uniform.
        return _rank(values, _tail(self._histogram(size)[WEIGHTED] / (size + 1)), 1 / (size + 1))

    def _histogram(self, size: int) -> Ints:
        """Of both totals, over the first `size` of one fixed stream of states."""
        with self._sampling:
            if size not in self._histograms:
                done = size // 2 if size > _FEWEST_SAMPLES else 0
                seen = np.zeros((2, self._weights.sum() + 1), np.int64)
                for start in range(done, size, _CHUNK):
                    totals = self._of_states(splitmix(0, np.arange(start, start + _CHUNK)))
                    seen += [np.bincount(row, minlength=seen.shape[1]) for row in totals]
                self._histograms[size] = seen + self._histogram(done) if done else seen
            return self._histograms[size]


def _samples_for(count: int) -> int:
    return max(1 << int(count * _SAMPLES_PER_TOKEN - 1).bit_length(), _FEWEST_SAMPLES)


def _tail(law: Floats) -> Floats:
    """P(total >= t) for t = 0, 1, ..., one past the largest."""
    return np.append(law[::-1].cumsum()[::-1], 0).clip(0, 1)


@kernel
def _layer_totals(layers: LayerValues, weights: Ints, dropped_bits: int) -> Any:
    totals = np.zeros((2, layers.shape[1]), np.uint16)
    weighted, plain = totals[WEIGHTED], totals[COUNT]
    for layer in range(len(layers)):
        values, weight = layers[layer], np.uint16(weights[layer])
        if weight:
            for row in range(len(values)):
                weighted[row] += weight * np.uint16(values[row] >> (dropped_bits & 7))
                plain[row] += values[row]
    return totals


@kernel
def _rank(values: Floats, tail: Floats, own_mass: float) -> Floats:
    pivots = np.empty(len(values))
    for row in range(len(values)):
        total = np.uint16(values[row, WEIGHTED])
        above, level = tail[total + 1], tail[total] - tail[total + 1] + own_mass
        pivots[row] = 1 - above - values[row, TIE_BREAK] * level
    return pivots
