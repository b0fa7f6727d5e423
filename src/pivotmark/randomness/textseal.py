"""TextSeal's format: a linear form of context, token and key, folded to 8,191 values."""

import numpy as np

from pivotmark.arrays import Ints, TokenIds
from pivotmark.jit import kernel, portable
from pivotmark.randomness.source import Mixer, UniformSource
from pivotmark.randomness.steps import Steps
from pivotmark.units.batch import TokenBatch
from pivotmark.wrapping import Int64, add, signed, times

_PRIMES = 10_000_000 + np.array([19, 247, 439, 643, 747, 867, 993, 1213, 1357, 1501])


@portable
def _with_token(seed: Int64, token: Int64) -> Int64:
    return add(seed, token * 100000007)


@portable
def textseal_bits(seeds: Int64, row: Int64, token: Int64) -> Int64:
    word = _with_token(seeds[row, 0], token) * (15485863 * 40499)
    return (word ^ word >> 13) % 8191


class TextSeal(UniformSource):
    """With `by_pair`, a repeated context is scored again for each new token after it."""

    mixer = Mixer(textseal_bits, levels=8191, offset=0.0, divisor=8191.0, single_precision=True)

    def __init__(self, key: int, width: int, *, by_pair: bool) -> None:
        super().__init__(key, width, first_scored=width + 1)
        self._key_term, self._by_pair = signed(500001713 * key), by_pair

    def seeds(self, contexts: TokenIds) -> Ints:
        return _seeds(self._key_term, contexts)

    # Different contexts can give one linear form, and then they share their numbers.
    def new_contexts(self, batch: TokenBatch) -> Steps:
        return Steps.every(batch, self.width, self.first_scored).distinct(self._context_forms)

    def steps(self, batch: TokenBatch) -> Steps:
        if self._by_pair:
            return Steps.every(batch, self.width, self.first_scored).distinct(self._forms)
        return self.new_contexts(batch).distinct(self._forms)

    def _context_forms(self, contexts: TokenIds, tokens: TokenIds) -> Ints:
        return self.seeds(contexts)[:, 0]

    def _forms(self, contexts: TokenIds, tokens: TokenIds) -> Ints:
        return _with_token(self.seeds(contexts)[:, 0], tokens.astype(np.int64))


@kernel
def _seeds(key_term: int, contexts: TokenIds) -> Ints:
    seeds = np.full((len(contexts), 1), key_term, np.int64)
    for column in range(contexts.shape[1]):
        for row in range(len(contexts)):
            term = times(_PRIMES[column], np.int64(contexts[row, column]))
            seeds[row, 0] = add(seeds[row, 0], term)
    return seeds
