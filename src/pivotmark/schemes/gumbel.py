"""Gumbel-max (Aaronson 2023): emit the token with the largest ln(u) / p; its u is the pivot."""

from collections.abc import Mapping

import numpy as np

from pivotmark.arrays import Floats, Ints, TokenIds
from pivotmark.jit import kernel
from pivotmark.randomness.source import UniformSource
from pivotmark.randomness.steps import Steps, pair_identity
from pivotmark.schemes.race import race
from pivotmark.schemes.scheme import Race, Scheme, Step
from pivotmark.stats import marked
from pivotmark.stats.evidence import Score, SumLaw
from pivotmark.stats.laws import Gamma, TwoGammas

_FINE = 2**20  # with fewer levels than this, tests of uniformity would notice the grid


class Gumbel(Scheme):
    name = "gumbel"
    races_known = True  # whether `source` gives the numbers that the rivals raced with
    source: UniformSource

    def __init__(self, source: UniformSource) -> None:
        self.source = source

    def seeds(self, contexts: TokenIds, rng: np.random.Generator) -> Ints:
        """The seeds of the races after these contexts."""
        return self.source.seeds(contexts)

    def as_race(self) -> Race | None:
        is_plain = type(self).sample is Gumbel.sample  # a subclass may sample in its own way
        return Race(self.source.mixer, self.seeds) if is_plain else None

    def sample(self, step: Step) -> int:
        return race(step, self.source.mixer, self.seeds(step.context, step.rng))

    def score(self, steps: Steps) -> tuple[Floats, Mapping[str, Score]]:
        uniforms = steps.map(self.source.uniforms)
        if self.source.mixer.levels >= _FINE:
            return uniforms, {}
        return _spread(self.source, steps, uniforms), {"sum": Score(-np.log(1 - uniforms), Gamma())}


class TwoKeyGumbel(Gumbel):
    """An unkeyed coin gives a step the second key with chance `share_b`."""

    def __init__(
        self, a: UniformSource, b: UniformSource, share_b: float, ars_law: SumLaw | None = None
    ) -> None:
        super().__init__(a)
        self.source_b, self.share_b = b, share_b
        self.marked, self._ars_law = marked.two_keys(share_b), ars_law or TwoGammas(share_b)

    def seeds(self, contexts: TokenIds, rng: np.random.Generator) -> Ints:
        uses_b = rng.random((len(contexts), 1)) < self.share_b
        return np.where(uses_b, self.source_b.seeds(contexts), self.source.seeds(contexts))

    def score(self, steps: Steps) -> tuple[Floats, Mapping[str, Score]]:
        a, b = steps.map(self.source.uniforms), steps.map(self.source_b.uniforms)
        scores = {"sum": Score(_exponentials(a, b), self._ars_law)}
        if self.source.mixer.levels < _FINE:
            a, b = _spread(self.source, steps, a), _spread(self.source_b, steps, b)
        return _either(a, b, *marked.key_weights(self.share_b)), scores


def _spread(source: UniformSource, steps: Steps, uniforms: Floats) -> Floats:
    """Exactly uniform pivots from a coarse grid."""
    mixer = source.mixer
    bits = np.rint(uniforms * mixer.divisor - mixer.offset)
    return (bits + source.tie_breaks(steps.map(pair_identity))) / mixer.levels


@kernel
def _exponentials(a: Floats, b: Floats) -> Floats:
    values = np.empty((len(a), 2))
    for row in range(len(a)):
        values[row, 0], values[row, 1] = -np.log(1 - a[row]), -np.log(1 - b[row])
    return values


@kernel
def _either(a: Floats, b: Floats, weight_a: float, weight_b: float) -> Floats:
    """One uniform that is large when either key's is: the null tail of the least weighted p."""
    pivots = np.empty(len(a))
    for row in range(len(a)):
        least = min((1 - a[row]) / weight_a, (1 - b[row]) / weight_b)
        pivots[row] = (1 - weight_a * least) * (1 - weight_b * least)
    return pivots
