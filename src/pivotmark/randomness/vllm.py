"""vLLM's format: Philox over the padded context, then over the token."""

import hashlib

import numpy as np

from pivotmark.arrays import Ints, TokenIds
from pivotmark.jit import interpretable, kernel, portable
from pivotmark.randomness.source import Mixer, UniformSource
from pivotmark.wrapping import LOW_32, Int64, high_32, philox


@portable
def vllm_bits(seeds: Int64, row: Int64, token: Int64) -> Int64:
    a, b, c, d = philox(
        token >> 2, seeds[row, 0], seeds[row, 1], seeds[row, 2], seeds[row, 3], seeds[row, 4]
    )
    # Int64 (token mod 4), chosen by masks so that tensors can do it too.
    odd, upper = -(token & 1), -((token >> 1) & 1)
    first, second = a ^ ((a ^ b) & odd), c ^ ((c ^ d) & odd)
    return (first ^ ((first ^ second) & upper)) >> 8


class Vllm(UniformSource):
    mixer = Mixer(vllm_bits, levels=2**24, offset=1.0, divisor=2.0**24 + 1, single_precision=True)

    def __init__(self, key: int, width: int) -> None:
        super().__init__(key, width, first_scored=0)
        self._halves = (key & LOW_32, high_32(key))

    def seeds(self, contexts: TokenIds) -> Ints:
        return _seeds(*self._halves, contexts).T


def dual_keys(key: int) -> tuple[int, int]:
    a, b = (hashlib.sha256(name + key.to_bytes(8)).digest()[:8] for name in (b"key_a", b"key_b"))
    return int.from_bytes(a), int.from_bytes(b)


@interpretable
@kernel
def _seeds(key_low: int, key_high: int, contexts: TokenIds) -> Ints:
    """A row for each word. Every pass runs along one, so that it vectorises."""
    count, width = contexts.shape
    state = np.zeros((5, count), np.uint32)
    state[0], state[1] = 0x574D4358, width
    a, b, c, d = state[0], state[1], state[2], state[3]
    for start in range(0, width, 4):
        for word in range(4):
            own, column = state[word], start + word
            for row in range(count):
                own[row] ^= contexts[row, column] if column < width else LOW_32 - word
        for row in range(count):
            words = np.int64(a[row]), np.int64(b[row]), np.int64(c[row]), np.int64(d[row])
            a[row], b[row], c[row], d[row] = philox(*words, key_low ^ start, key_high)
    for row in range(count):
        d[row] ^= key_low
    state[4] = key_high ^ 0x574D544B
    return state.astype(np.int64)
