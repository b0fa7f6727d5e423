"""The native format, version 1: SipHash-2-4 of the context seeds SplitMix64 (docs/formats.md)."""

from typing import Any

import numpy as np

from pivotmark.arrays import Bools, Floats, Ints, TokenIds
from pivotmark.jit import interpretable, kernel, portable
from pivotmark.randomness.source import GreenSource, LayerSource, LayerValues, Mixer, UniformSource
from pivotmark.wrapping import Int64, add, high_32, shift_right, splitmix

_FIRST_SHARED = 2**32  # counters below this are token ids


@portable
def splitmix_bits(seeds: Int64, row: Int64, token: Int64) -> Int64:
    return high_32(splitmix(seeds[row, 0], token))


SPLITMIX = Mixer(splitmix_bits, levels=2**32, offset=0.5, divisor=2.0**32)


class Native(UniformSource):
    mixer = SPLITMIX

    def __init__(self, secret: bytes, width: int) -> None:
        super().__init__(secret.hex(), width)
        self._key = np.frombuffer(secret, "<i8").astype(np.int64)

    def seeds(self, contexts: TokenIds) -> Ints:
        return siphash(self._key, self.own_contexts.of(contexts) if self.own_contexts else contexts)

    def shared_uniforms(self, contexts: TokenIds, count: int) -> Floats:
        """Shape [n, count]: uniforms that belong to the context and to no token."""
        counters = np.tile(_FIRST_SHARED + np.arange(count), (len(contexts), 1))
        return SPLITMIX.to_uniforms(SPLITMIX.draw(self.seeds(contexts), counters))


class NativeGreen(GreenSource):
    """Each token is green by its own uniform, so that no list is ever built."""

    def __init__(self, native: Native, rate: float) -> None:
        super().__init__(native._tie_key, native.width)
        self._native, self._green_below = native, round(rate * SPLITMIX.levels)
        self.rate = self._green_below / SPLITMIX.levels

    def green(self, contexts: TokenIds, tokens: TokenIds) -> Bools:
        return self._native.bits(contexts, tokens) < self._green_below

    def boosted(self, context: TokenIds, logits: Any, candidates: TokenIds) -> Bools:
        return self.green(context, candidates[None])[0]


class NativeLayers(LayerSource):
    """Layer l is byte l of a stream that the token starts, or that byte's top bit."""

    independent = True

    def __init__(self, native: Native, depth: int, levels: int) -> None:
        super().__init__(native._tie_key, native.width)
        self._native, self.depth, self.levels = native, depth, levels

    def seeds(self, contexts: TokenIds) -> Ints:
        return self._native.seeds(contexts)

    def states(self, seeds: Ints, tokens: TokenIds) -> Ints:
        return splitmix(seeds[:, 0], tokens.astype(np.int64))

    def layers(self, states: Ints) -> LayerValues:
        return _stream_bytes(states, self.depth, 7 if self.levels == 2 else 0)


@portable
def _rotate(word: Int64, places: int) -> Int64:
    return (word << places) | shift_right(word, 64 - places)


@portable
def _sip_round(v0: Int64, v1: Int64, v2: Int64, v3: Int64) -> tuple[Int64, Int64, Int64, Int64]:
    v0, v2 = add(v0, v1), add(v2, v3)
    v1, v3 = _rotate(v1, 13) ^ v0, _rotate(v3, 16) ^ v2
    v0, v2 = add(_rotate(v0, 32), v3), add(v2, v1)
    return v0, _rotate(v1, 17) ^ v2, _rotate(v2, 32), _rotate(v3, 21) ^ v0


@interpretable
@kernel
def siphash(key: Ints, messages: TokenIds) -> Ints:
    """SipHash-2-4 (Aumasson and Bernstein 2012) of each row's little-endian bytes, as a column."""
    count, width = messages.shape
    # Each pass runs over all the rows, so that it vectorises.
    v0, v1 = (
        np.full(count, key[0] ^ 0x736F6D6570736575),
        np.full(count, key[1] ^ 0x646F72616E646F6D),
    )
    v2, v3 = (
        np.full(count, key[0] ^ 0x6C7967656E657261),
        np.full(count, key[1] ^ 0x7465646279746573),
    )
    blocks = np.empty(count, np.int64)
    for column in range(0, width + 1, 2):
        for row in range(count):
            low = np.int64(messages[row, column]) if column < width else 0
            high = np.int64(messages[row, column + 1]) if column + 1 < width else 4 * width << 24
            blocks[row] = low | high << 32
        for row in range(count):
            a, b, c, d = _sip_round(v0[row], v1[row], v2[row], v3[row] ^ blocks[row])
            a, b, c, d = _sip_round(a, b, c, d)
            v0[row], v1[row], v2[row], v3[row] = a ^ blocks[row], b, c, d
    for row in range(count):
        a, b, c, d = v0[row], v1[row], v2[row] ^ 0xFF, v3[row]
        for _ in range(4):
            a, b, c, d = _sip_round(a, b, c, d)
        blocks[row] = a ^ b ^ c ^ d
    return blocks.reshape(count, 1)


@kernel
def _stream_bytes(states: Ints, depth: int, dropped_bits: int) -> LayerValues:
    values, words = np.empty((depth, len(states)), np.uint8), np.empty(len(states), np.int64)
    for layer in range(depth):
        if layer % 8 == 0:
            for row in range(len(states)):
                words[row] = splitmix(states[row], layer // 8)
        for row in range(len(states)):
            values[layer, row] = ((words[row] >> (8 * (layer % 8))) & 0xFF) >> dropped_bits
    return values
