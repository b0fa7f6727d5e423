"""vLLM's format: Philox over the padded context, then over the token."""

import hashlib

import numpy as np

from pivotmark.arrays import Ints, TokenIds
from pivotmark.jit import kernel, portable
from pivotmark.randomness.source import Mixer, UniformSource
from pivotmark.randomness.words import LOW_32, Word, high_32, philox


@portable
def vllm_bits(seeds: Word, row: Word, token: Word) -> Word:
    a, b, c, d = philox(
        token >> 2, seeds[row, 0], seeds[row, 1], seeds[row, 2], seeds[row, 3], seeds[row, 4]
    )
    # Word (token mod 4), chosen by masks so that tensors can do it too.
    odd, upper = -(token & 1), -((token >> 1) & 1)
    first, second = a ^ ((a ^ b) & odd), c ^ ((c ^ d) & odd)
    return (first ^ ((first ^ second) & upper)) >> 8


class Vllm(UniformSource):
    mixer = Mixer(vllm_bits, levels=2**24, offset=1.0, divisor=2.0**24 + 1, single_precision=True)

    def __init__(self, key: int, width: int) -> None:
        super().__init__(key, width, first_scored=0)
        self._halves = (key & LOW_32, high_32(key))

    def seeds(self, contexts: TokenIds) -> Ints:
        return _seeds(*self._halves, contexts)


def dual_keys(key: int) -> tuple[int, int]:
    a, b = (hashlib.sha256(name + key.to_bytes(8)).digest()[:8] for name in (b"key_a", b"key_b"))
    return int.from_bytes(a), int.from_bytes(b)


@portable
def _block_word(contexts: TokenIds, row: int, start: int, word: int) -> Word:
    inside = start + word < contexts.shape[1]
    return np.int64(contexts[row, start + word]) if inside else LOW_32 - word


@kernel
def _seeds(key_low: int, key_high: int, contexts: TokenIds) -> Ints:
    count, width = contexts.shape
    seeds = np.empty((count, 5), np.int64)
    for row in range(count):
        a, b, c, d = 0x574D4358, width, 0, 0
        for start in range(0, width, 4):
            a, b = (
                a ^ _block_word(contexts, row, start, 0),
                b ^ _block_word(contexts, row, start, 1),
            )
            c, d = (
                c ^ _block_word(contexts, row, start, 2),
                d ^ _block_word(contexts, row, start, 3),
            )
            a, b, c, d = philox(a, b, c, d, key_low ^ start, key_high)
        seeds[row, 0], seeds[row, 1], seeds[row, 2] = a, b, c
        seeds[row, 3], seeds[row, 4] = key_low ^ d, key_high ^ 0x574D544B
    return seeds
