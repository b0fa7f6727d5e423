"""The numbers of the seals in rewritten text, version 1 (docs/formats.md).

A rewriter has few choices, and under a narrow context each one draws only a few pivots afresh. A
seal depends on a long run of words, so all the choices within that run multiply.
"""

import hashlib

import numpy as np

from pivotmark.arrays import Ints, TokenIds
from pivotmark.jit import interpretable, kernel
from pivotmark.randomness.native import Native
from pivotmark.randomness.steps import Steps, context_identity
from pivotmark.randomness.words import as_rows
from pivotmark.units.batch import TokenBatch
from pivotmark.wrapping import GOLDEN, add, shift_right, times, to_int64

_DOMAIN = b"pivotmark seals 1"
_RUN = 80  # words
_CLEAR_BITS = 2  # at the top of a run's hash, if it has a seal


class SealSource(Native):
    """The native numbers, with a run's hash as the context and 0 as the token."""

    def __init__(self, secret: bytes) -> None:
        super().__init__(hashlib.sha256(_DOMAIN + secret).digest()[:16], _RUN)

    def steps(self, batch: TokenBatch) -> Steps:
        """Each run once. No key has a say in which runs have a seal."""
        return batch.once(SealSource, lambda: self.every_step(batch).distinct(context_identity))

    def every_step(self, batch: TokenBatch) -> Steps:
        hashes, at, bounds = _runs(batch.ids, batch.bounds)
        tokens, rule = np.zeros(len(batch.ids), np.uint32), (SealSource,)
        return Steps(tokens, batch.bounds[:-1], 0, at, bounds, rule, None, as_rows(hashes))


@interpretable
@kernel
def _runs(ids: TokenIds, bounds: Ints) -> tuple[Ints, Ints, Ints]:
    """The hash of the run that ends at each word, the words with a seal, and their bounds."""
    hashes, at = np.empty(len(ids), np.int64), np.empty(len(ids) + 1, np.int64)
    at_bounds, count, oldest = np.zeros(len(bounds), np.int64), 0, to_int64(1)
    for _ in range(_RUN):
        oldest = times(oldest, GOLDEN)
    for document in range(len(bounds) - 1):
        state = to_int64(0)
        for index in range(bounds[document], bounds[document + 1]):
            word = to_int64(ids[np.uint64(index)])
            if index - _RUN >= bounds[document]:
                word = add(word, times(-to_int64(ids[np.uint64(index - _RUN)]), oldest))
            state = times(add(state, word), GOLDEN)
            hashes[np.uint64(index)], at[np.uint64(count)] = state, index
            count += shift_right(state, 64 - _CLEAR_BITS) == 0
        at_bounds[document + 1] = count
    return hashes, at[:count], at_bounds
