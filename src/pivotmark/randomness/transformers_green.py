"""The green lists of transformers: the head of a seeded shuffle of the vocabulary."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from pivotmark.arrays import Bools, Ints, TokenIds
from pivotmark.randomness.source import GreenSource
from pivotmark.randomness.steps import Steps
from pivotmark.randomness.torch_generator import Shuffles
from pivotmark.units.batch import TokenBatch
from pivotmark.wrapping import LOW_32, signed

_SELFHASH_TABLE, _SELFHASH_CANDIDATES = 1_000_003, 40


class _ShuffledGreen(GreenSource):
    marks_repeats = True

    def __init__(self, key: int, width: int, vocab_size: int, ratio: float, device: str) -> None:
        super().__init__(key, width)
        self._key, self._device = key, device
        self._vocab_size, self._green_count = vocab_size, int(vocab_size * ratio)
        self.rate = self._green_count / vocab_size

    @abstractmethod
    def _seeds(self, contexts: TokenIds, tokens: TokenIds) -> Ints: ...

    @cached_property
    def _shuffles(self) -> Shuffles:
        return Shuffles.on(self._device, self._vocab_size, self._green_count)

    def steps(self, batch: TokenBatch) -> Steps:
        return Steps.every(batch, self.width, self.first_scored).distinct(self._identity)

    def _identity(self, contexts: TokenIds, tokens: TokenIds) -> Ints:
        # The CPU's generator reads only 32 bits of the seed.
        return (self._seeds(contexts, tokens) & LOW_32) << 32 | tokens

    def green(self, contexts: TokenIds, tokens: TokenIds) -> Bools:
        return self._shuffles.contain(self._seeds(contexts, tokens), tokens)

    def green_steps(self, steps: Steps) -> Bools:
        # All at once, so that each seed's shuffle is drawn once.
        return self._shuffles.contain(steps.map(self._seeds), steps.ids[steps.at])


class LeftHash(_ShuffledGreen):
    """The previous token seeds the list, whatever the engine's `context_width` says."""

    def __init__(self, key: int, vocab_size: int, ratio: float, device: str) -> None:
        super().__init__(key, 1, vocab_size, ratio, device)

    def _seeds(self, contexts: TokenIds, tokens: TokenIds) -> Ints:
        previous, inverse = np.unique(contexts[:, -1], return_inverse=True)
        seeds = [self._key * token % (2**64 - 1) for token in previous.tolist()]
        return np.array(seeds, np.uint64).view(np.int64)[inverse]

    def boosted(self, context: TokenIds, logits: Any, candidates: TokenIds) -> Bools:
        green = np.zeros(max(len(logits), self._vocab_size), bool)
        green[self._shuffles.first(int(self._seeds(context, candidates)[0]))] = True
        return green[candidates]


class SelfHash(_ShuffledGreen):
    """The token seeds its own list together with the tokens before it."""

    @cached_property
    def _factors(self) -> Ints:
        return Shuffles.on(self._device, _SELFHASH_TABLE, _SELFHASH_TABLE).first(self._key) + 1

    def _seeds(self, contexts: TokenIds, tokens: TokenIds) -> Ints:
        factors = self._factors[np.column_stack([contexts, tokens]) % _SELFHASH_TABLE]
        least = (signed(self._key) * factors * factors[:, -1:]).min(axis=1)
        return least - (least < 0)  # mod 2**64 - 1

    def boosted(self, context: TokenIds, logits: Any, candidates: TokenIds) -> Bools:
        count = min(_SELFHASH_CANDIDATES, len(candidates))
        likeliest = np.argpartition(logits[candidates], -count)[-count:]
        boosted = np.zeros(len(candidates), bool)
        boosted[likeliest] = self.green(context.repeat(count, axis=0), candidates[likeliest])
        return boosted
