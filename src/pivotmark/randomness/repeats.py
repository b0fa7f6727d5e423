"""A memory of fixed size for the steps that a stream has already scored."""

import numpy as np

from pivotmark.arrays import Bools, Ints
from pivotmark.jit import interpretable_on, kernel
from pivotmark.wrapping import high_32, mix

_BITS_PER_IDENTITY = 5
_IDENTITIES_PER_WORD = 4  # so full, the filter takes under 1% of new identities for old ones


class RepeatFilter:
    """A Bloom filter, one word to an identity: it may skip a new one, and never forgets one."""

    def __init__(self, size_in_bytes: int) -> None:
        self._words = np.zeros(size_in_bytes // 8, np.int64)
        self.capacity = _IDENTITIES_PER_WORD * len(self._words)

    def __call__(self, identities: Ints) -> Bools:
        """Which of the identities are new, taken in order."""
        return _admit(self._words, identities)


@interpretable_on("identities")
@kernel
def _admit(words: Ints, identities: Ints) -> Bools:
    new = np.empty(len(identities), np.bool_)
    for row in range(len(identities)):
        hashed, mask = mix(identities[row]), 0
        for bit in range(_BITS_PER_IDENTITY):
            mask |= 1 << ((hashed >> 6 * bit) & 63)
        slot = (high_32(hashed) * len(words)) >> 32
        new[row] = words[slot] & mask != mask
        words[slot] |= mask
    return new
