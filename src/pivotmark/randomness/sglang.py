"""SGLang's Gumbel format: MurmurHash3 of the key, the context's hash and the token."""

import numpy as np

from pivotmark.arrays import Ints, TokenIds
from pivotmark.jit import kernel, portable
from pivotmark.randomness.source import Mixer, UniformSource
from pivotmark.randomness.steps import Steps
from pivotmark.units.batch import TokenBatch
from pivotmark.wrapping import LOW_32, Int64, high_32


@portable
def _absorb(state: Int64, word: Int64) -> Int64:
    word = (word * 0xCC9E2D51) & LOW_32
    state = state ^ (((word << 15 | word >> 17) * 0x1B873593) & LOW_32)
    return ((state << 13 | state >> 19) * 5 + 0xE6546B64) & LOW_32


@portable
def _finish(state: Int64, words: int) -> Int64:
    state = state ^ (4 * words)
    state = ((state ^ state >> 16) * 0x85EBCA6B) & LOW_32
    state = ((state ^ state >> 13) * 0xC2B2AE35) & LOW_32
    return state ^ state >> 16


@portable
def sglang_bits(seeds: Int64, row: Int64, token: Int64) -> Int64:
    return _finish(_absorb(seeds[row, 0], token), 4)


def _absorb_key(state: int, key: int) -> int:
    return _absorb(_absorb(state, key & LOW_32), high_32(key))


class Sglang(UniformSource):
    """With `key_b`, a keyed coin gives each context one of the two keys."""

    mixer = Mixer(sglang_bits, levels=2**32, offset=0.5, divisor=2.0**32)

    def __init__(self, key: int, width: int, key_b: int | None, share_a: float) -> None:
        super().__init__((key, key_b), width)
        other = key if key_b is None else key_b
        state_a, state_b = _absorb_key(0, key), _absorb_key(0, other)
        coin, a_below = _absorb_key(state_a, other), int(share_a * 2**32)
        self._states = np.array([state_a, state_b, coin, a_below])

    def seeds(self, contexts: TokenIds) -> Ints:
        return _seeds(self._states, _context_hashes(contexts))

    def new_contexts(self, batch: TokenBatch) -> Steps:
        # Contexts share their numbers whenever their 32-bit hashes agree.
        return Steps.unrepeated(batch, self.width, self.first_scored, _hash_identity)


def _hash_identity(contexts: TokenIds, tokens: TokenIds) -> Ints:
    return _context_hashes(contexts)


@kernel
def _context_hashes(contexts: TokenIds) -> Ints:
    hashes = np.zeros(len(contexts), np.int64)
    for column in range(contexts.shape[1]):
        for row in range(len(contexts)):
            hashes[row] = _absorb(hashes[row], np.int64(contexts[row, column]))
    for row in range(len(contexts)):
        hashes[row] = _finish(hashes[row], contexts.shape[1])
    return hashes


@kernel
def _seeds(states: Ints, hashes: Ints) -> Ints:
    state_a, state_b, coin, a_below = states[0], states[1], states[2], states[3]
    seeds = np.empty((len(hashes), 1), np.int64)
    for row in range(len(hashes)):
        uses_a = _finish(_absorb(coin, hashes[row]), 5) < a_below
        seeds[row, 0] = _absorb(state_a if uses_a else state_b, hashes[row])
    return seeds
