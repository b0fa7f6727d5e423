"""The payload's code, version 1: which seed a step races with (docs/reference/payload.md).

A payload of L bytes has L levels. The key gives each context a level, and a step of level j is
seeded by the payload's lowest j + 1 bytes. So the bytes can be found one after another, while a
step of the last level vouches for the whole value.
"""

import numpy as np

from pivotmark.arrays import Ints
from pivotmark.jit import portable
from pivotmark.wrapping import Int64, add, high_32, splitmix

_LEVEL_COUNTER = 2**32  # the first that is no token id


def level_count(bits: int) -> int:
    return (bits + 7) // 8


def levels_of(seeds: Ints, bits: int) -> Ints:
    """Each native seed's level. The last gets a double share: it alone pays for the error bound."""
    count = level_count(bits)
    slots = high_32(splitmix(seeds, np.array([_LEVEL_COUNTER]))) * (count + 1) >> 32
    return np.minimum(slots, count - 1)


@portable
def seed_offset(payload: Int64, level: Int64) -> Int64:
    """What a step of this level adds to its native seed."""
    return splitmix(0, payload & ~(-256 << 8 * level))


def payload_seeds(seeds: Ints, levels: Ints, payloads: Int64) -> Ints:
    """The seeds to race with, as a column."""
    return add(seeds, seed_offset(payloads, levels))[:, None]
