"""TensorRT-LLM's format: a SplitMix64 chain over the context keys Philox."""

import numpy as np

from pivotmark.arrays import Ints, TokenIds
from pivotmark.jit import kernel, portable
from pivotmark.randomness.source import Mixer, UniformSource
from pivotmark.wrapping import LOW_32, Int64, high_32, mix, philox, signed, splitmix


@portable
def tensorrt_bits(seeds: Int64, row: Int64, token: Int64) -> Int64:
    seed = seeds[row, 0]
    return philox(token, 0, 0, 0, seed & LOW_32, high_32(seed))[0] >> 9


class TensorRt(UniformSource):
    mixer = Mixer(tensorrt_bits, levels=2**23, offset=0.5, divisor=2.0**23)

    def __init__(self, key: int, width: int) -> None:
        super().__init__(key, width)
        self._key = signed(key)

    def seeds(self, contexts: TokenIds) -> Ints:
        return _seeds(self._key, contexts)


def second_key(key: int) -> int:
    return int(mix(np.array([signed(key ^ 0xD1B54A32D192ED03)]))[0]) % 2**64


@kernel
def _seeds(key: int, contexts: TokenIds) -> Ints:
    seeds = np.full((len(contexts), 1), key, np.int64)
    for column in range(contexts.shape[1]):
        for row in range(len(contexts)):
            seeds[row, 0] = splitmix(seeds[row, 0] ^ np.int64(contexts[row, column]), 0)
    return seeds
