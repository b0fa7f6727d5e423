"""Imagined keys on words, each of which would have written a given answer.

The mark leaves the model's distribution as it is, so its numbers may be drawn given the text. Each
step lasts a time that is Exp(1) whoever wins. A clock that rang holds what it ran, and any other
that much plus a fresh Exp(1).
"""

from typing import Any

import numpy as np

from pivotmark.arrays import Floats, Ints, TokenIds
from pivotmark.assist.on_words import runners_of
from pivotmark.assist.races import NAMELESS
from pivotmark.generate.sampler import FREE_BITS
from pivotmark.lab.truth import TrueAnswer
from pivotmark.randomness.steps import pair_identity
from pivotmark.randomness.words import WordSource
from pivotmark.schemes.words import GumbelOnWords
from pivotmark.units.pieces import Pieces


class Replay:
    def __init__(
        self, answer: TrueAnswer, pieces: Pieces, width: int = 2, free_bits: float = FREE_BITS
    ) -> None:
        """`pieces` are the writer's."""
        tokens = np.column_stack([answer["ids"], answer["top_ids"]])
        rates = np.column_stack([answer["probs"], answer["top_probs"]])
        rates[:, 1:] *= tokens[:, 1:] != tokens[:, :1]
        scheme = GumbelOnWords(WordSource(b"", width))
        names = runners_of(scheme, pieces, b"", tokens).names
        bits = -np.log2(rates[:, 0])
        names[bits.cumsum() - bits < free_bits] = NAMELESS
        self._names, clocks = np.unique(names, return_inverse=True)
        self._clocks, self._width, steps = clocks.reshape(names.shape), width, np.arange(len(names))
        rings_at = np.full(len(self._names), len(steps))
        np.minimum.at(rings_at, self._clocks[:, 0], steps)
        self._rates = rates * (steps[:, None] <= rings_at[self._clocks])
        self._rang = rings_at < len(steps)

    def source(self, rng: np.random.Generator) -> WordSource:
        ran = self._ran(rng.standard_exponential((len(self._rates), 1)))
        times = ran + ~self._rang * rng.standard_exponential(len(ran))
        return _Imagined(rng.bytes(16), self._width, self._names, times)

    def time_run(self, contexts: TokenIds, stems: TokenIds) -> Floats:
        """How far these clocks ran on average: the sum of their probabilities until they rang."""
        at, known = _find(self._names, contexts.reshape(-1, 2), stems.ravel())
        return (self._ran(1.0)[at] * known).reshape(stems.shape)

    def _ran(self, durations: Any) -> Floats:
        return np.asarray(
            np.bincount(self._clocks.ravel(), (self._rates * durations).ravel()), float
        )


class _Imagined(WordSource):
    def __init__(self, secret: bytes, width: int, names: Ints, times: Floats) -> None:
        super().__init__(secret, width)
        self._names, self._bits = names, (np.exp(-times) * (self.mixer.levels - 1)).astype(np.int64)

    def bits(self, contexts: TokenIds, tokens: TokenIds) -> Ints:
        at, known = _find(self._names, contexts, tokens)
        return np.where(known, self._bits[at], super().bits(contexts, tokens))


def _find(names: Ints, contexts: TokenIds, stems: TokenIds) -> tuple[Ints, Any]:
    wanted = pair_identity(contexts, stems)
    at = np.searchsorted(names, wanted).clip(max=len(names) - 1)
    return at, names[at] == wanted
