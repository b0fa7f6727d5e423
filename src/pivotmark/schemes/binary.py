"""Bit by bit (Christ, Gunn and Zamir 2024), keyed by the context window so that it survives edits.

A token's id is spelt from its lowest bit up, and a bit is 1 if its uniform is at most the chance
of a 1. A bit's p is that uniform after a 1 and its complement after a 0. The token's total of
-ln p is Gamma(bits) when unmarked, and larger by exactly the bits' surprisal when marked.
"""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar

import numpy as np

from pivotmark.arrays import Floats, TokenIds
from pivotmark.jit import kernel
from pivotmark.randomness.native import Native
from pivotmark.randomness.steps import Steps
from pivotmark.schemes.scheme import Scheme, Step
from pivotmark.settings import Setting, integer
from pivotmark.stats.evidence import Score
from pivotmark.stats.laws import Gamma
from pivotmark.stats.marked import MarkedLaw
from pivotmark.units.vocabulary import Vocabulary

_EDGE = 2.0**-53


class Binary(Scheme):
    name = "binary"
    settings: ClassVar[Mapping[str, Setting]] = {"bits": integer(1, 24, 16)}
    source: Native

    def __init__(self, source: Native, bits: int) -> None:
        self.source, self.bits, self.marked = source, bits, _marked(bits)

    @classmethod
    def defaults(cls, vocabulary: Vocabulary) -> dict[str, Any]:
        return {"bits": max(vocabulary.size - 1, 1).bit_length()}

    def sample(self, step: Step) -> int:
        uniforms = self.source.shared_uniforms(step.context, self.bits)[0]
        # Tokens that differ only above the marked bits are told apart by an ordinary draw.
        return step.draw(*_narrow(*step.support(), uniforms))

    def score(self, steps: Steps) -> tuple[Floats, Mapping[str, Score]]:
        pivots, totals = steps.map(self._pivots_and_totals).T.copy()
        return pivots, {"sum": Score(totals, Gamma(self.bits))}

    def _pivots_and_totals(self, contexts: TokenIds, tokens: TokenIds) -> Floats:
        return _score_bits(self.source.shared_uniforms(contexts, self.bits), tokens)


@cache
def _marked(bits: int) -> MarkedLaw:
    def cdf(p: Floats, q: float) -> Floats:
        from scipy.special import gammaincc, gammainccinv

        return gammaincc(bits, np.maximum(gammainccinv(bits, p) + math.log(q), 0))

    return MarkedLaw("binary", cdf)


@kernel
def _narrow(tokens: TokenIds, weights: Floats, uniforms: Floats) -> tuple[TokenIds, Floats]:
    """Keep, in place, the tokens that have the bits which the uniforms choose."""
    count = len(tokens)
    for bit in range(len(uniforms)):
        ones, total = 0.0, 0.0
        for index in range(count):
            ones += weights[index] * ((tokens[index] >> bit) & 1)
            total += weights[index]
        chosen, kept = uniforms[bit] * total <= ones, 0
        for index in range(count):
            tokens[kept], weights[kept] = tokens[index], weights[index]
            kept += ((tokens[index] >> bit) & 1) == chosen
        count = kept
    return tokens[:count], weights[:count]


@kernel
def _score_bits(uniforms: Floats, tokens: TokenIds) -> Floats:
    """Two columns: the Gamma distribution function at the token's total, and that total."""
    values, bits = np.empty((len(tokens), 2)), uniforms.shape[1]
    for row in range(len(tokens)):
        product = 1.0
        for bit in range(bits):
            product *= abs(1 - ((tokens[row] >> bit) & 1) - uniforms[row, bit])
        total, series = -math.log(product), 1.0
        for term in range(bits - 1, 0, -1):
            series = 1 + series * (total / term)
        values[row, 0], values[row, 1] = min(max(1 - product * series, _EDGE), 1 - _EDGE), total
    return values
