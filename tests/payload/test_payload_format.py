"""Text that was marked once must stay readable: never change a number here."""

import numpy as np
import pytest
from marking import SMOLLM

from pivotmark import Key

SECRET = "000102030405060708090a0b0c0d0e0f"
GOLDEN = [
    (16, 4711, [1, 2, 3, 4], 0x4B64B3615593C7AA),  # level 1
    (16, 4711, [11, 22, 33, 44], 0xFD5482C356CC2403),  # level 0
    (16, 4711, [5, 6, 7, 8], 0xFC9DE6F1D5F9F8AC),  # level 0
    (16, 4711, [0, 0, 0, 0], 0x96811D1F39A31D78),  # level 1
    (32, 3735928559, [1, 2, 3, 4], 0x79B3AB0BB841142D),  # level 3
    (32, 3735928559, [11, 22, 33, 44], 0xB4E4C5F363BFFA72),  # level 0
    (64, 18446744073709551615, [1, 2, 3, 4], 0xB1D3E14F837F61DE),  # level 6
    (64, 18446744073709551615, [11, 22, 33, 44], 0x995F9FBF31E6AEF5),  # level 0
    (64, 18446744073709551615, [5, 6, 7, 8], 0x98A903EDB114839E),  # level 0
    (1, 1, [1, 2, 3, 4], 0xBBFD086DACFF8727),  # level 0
]


def splitmix(seed, counter):
    z = (seed + (counter + 1) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def specified(native_seed, bits, payload):
    """The level and the seed, as docs/reference/payload.md words them."""
    count = -(-bits // 8)
    level = min((splitmix(native_seed, 2**32) >> 32) * (count + 1) >> 32, count - 1)
    return level, (native_seed + splitmix(0, payload % 256 ** (level + 1))) % 2**64


def scheme(bits, payload):
    key = Key.new(SMOLLM, "payload", settings={"secret": SECRET, "payload_bits": bits})
    return key.with_payload(payload).scheme


@pytest.mark.parametrize(("bits", "payload", "context", "seed"), GOLDEN)
def test_golden_seeds(bits, payload, context, seed):
    seeds = scheme(bits, payload).seeds(np.array([context], np.uint32), None)
    assert seeds.view(np.uint64).tolist() == [[seed]]


@pytest.mark.parametrize("bits", [1, 8, 12, 16, 32, 57, 64])
def test_seeds_follow_the_specification(bits):
    payload = 0xF1E2D3C4B5A69789 >> 64 - bits
    contexts = np.random.default_rng(bits).integers(0, 49152, (200, 4)).astype(np.uint32)
    own = scheme(bits, payload)
    native = own.source.seeds(contexts).view(np.uint64).ravel().tolist()
    levels, seeds = zip(*(specified(seed, bits, payload) for seed in native), strict=True)
    assert own.seeds(contexts, None).view(np.uint64).ravel().tolist() == list(seeds)
    assert set(levels) == set(range(-(-bits // 8)))
