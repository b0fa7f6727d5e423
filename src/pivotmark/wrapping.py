"""Wrapping 64-bit arithmetic that gives the same bits in a kernel, in NumPy and in torch.

Words are signed, since torch has no unsigned 64-bit arithmetic.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from pivotmark.jit import portable

Int64 = Any  # an int64 in a kernel; an int64 array or tensor elsewhere
to_int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]  # kernels mix it with ints

LOW_32 = 0xFFFFFFFF


def signed(value: int) -> int:
    """The int64 with the low 64 bits of `value`."""
    return (value + 2**63) % 2**64 - 2**63


GOLDEN = signed(0x9E3779B97F4A7C15)
_MIX_1, _MIX_2 = signed(0xBF58476D1CE4E5B9), signed(0x94D049BB133111EB)


def add(a: Int64, b: Int64) -> Int64:
    return a + b


def times(a: Int64, b: Int64) -> Int64:
    return a * b


# Numba tells LLVM that signed sums and products never overflow, and LLVM does act on that: where it
# knows a factor's range, a plain product can become a constant.
portable(add, in_kernels=lambda a, b: np.int64(np.uint64(a) + np.uint64(b)))
portable(times, in_kernels=lambda a, b: np.int64(np.uint64(a) * np.uint64(b)))


@portable
def shift_right(word: Int64, places: int) -> Int64:
    return (word >> places) & ((1 << (64 - places)) - 1)


@portable
def high_32(word: Int64) -> Int64:
    return (word >> 32) & LOW_32


@portable
def mix(z: Int64) -> Int64:
    """The output function of SplitMix64."""
    z = times(z ^ shift_right(z, 30), _MIX_1)
    z = times(z ^ shift_right(z, 27), _MIX_2)
    return z ^ shift_right(z, 31)


@portable
def splitmix(seed: Int64, counter: Int64) -> Int64:
    """Output number `counter`, from 0, of SplitMix64 started at `seed`."""
    return mix(add(seed, times(counter + 1, GOLDEN)))


@portable
def philox(
    a: Int64, b: Int64, c: Int64, d: Int64, k0: Int64, k1: Int64
) -> tuple[Int64, Int64, Int64, Int64]:
    """Philox4x32-10 (Salmon et al. 2011) on 32-bit values."""
    # The masks show the compiler that narrow products will do.
    a, b, c, d, k0, k1 = a & LOW_32, b & LOW_32, c & LOW_32, d & LOW_32, k0 & LOW_32, k1 & LOW_32
    for _ in range(10):
        p, r = times(a, 0xD2511F53), times(c, 0xCD9E8D57)
        a, b, c, d = high_32(r) ^ b ^ k0, r & LOW_32, high_32(p) ^ d ^ k1, p & LOW_32
        k0, k1 = (k0 + 0x9E3779B9) & LOW_32, (k1 + 0xBB67AE85) & LOW_32
    return a, b, c, d
