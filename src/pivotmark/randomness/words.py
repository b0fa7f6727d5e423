"""The numbers of the mark on words, version 1: a stem's, in its context (docs/formats.md)."""

import hashlib

import numpy as np

from pivotmark.arrays import Ints, TokenIds
from pivotmark.jit import interpretable, kernel, portable
from pivotmark.randomness.native import Native
from pivotmark.randomness.steps import Steps, pair_identity
from pivotmark.units.batch import TokenBatch
from pivotmark.units.words.reader import FULL, LETTERS, STEM_SHIFT
from pivotmark.wrapping import GOLDEN, add, times, to_int64

_DOMAIN = b"pivotmark words 1"
_LETTERS_PER_WORD = 4


class WordSource(Native):
    """The native numbers, with a context's hash as the context and a stem as the token."""

    def __init__(self, secret: bytes, width: int) -> None:
        super().__init__(hashlib.sha256(_DOMAIN + secret).digest()[:16], width)
        self.first_scored, self._rule = 0, (WordSource, width)

    @property
    def reach(self) -> int:
        return _LETTERS_PER_WORD * self.width

    def steps(self, batch: TokenBatch) -> Steps:
        """Each stem once in each context. The sampler marks a context as often as it recurs."""
        return batch.once(self._rule, lambda: self.every_step(batch).distinct(pair_identity))

    def every_step(self, batch: TokenBatch) -> Steps:
        steps = Steps.every(batch, 0, 0)
        steps.contexts = as_rows(_contexts(batch.ids, batch.bounds, self.width))
        steps.ids, steps.rule = (batch.ids >> STEM_SHIFT).view(np.uint32), self._rule
        return steps


def as_rows(contexts: Ints) -> TokenIds:
    """Hashes of contexts in the shape that `seeds` takes."""
    return contexts.astype("<i8", copy=False).view("<u4").reshape(-1, 2)


@portable
def letters_wanted(word: int, reach: int) -> int:
    """How many letters of the words before it make up this word's context."""
    return reach - (3 if word & FULL else 1)


@portable
def context_of(ids: TokenIds, first: int, at: int, width: int) -> int:
    """A hash of the words before `ids[at]`, back to `ids[first]` at most.

    It reaches back by letters, so far over short and common words, and less far over rare ones.
    """
    wanted, context = letters_wanted(ids[np.uint64(at)], _LETTERS_PER_WORD * width), 0
    while wanted > 0 and at > first:
        at -= 1
        before = to_int64(ids[np.uint64(at)])
        if before & LETTERS:  # not an initial
            context = times(add(context, before), GOLDEN)
            wanted -= before & LETTERS
    return context


@interpretable
@kernel
def _contexts(ids: TokenIds, bounds: Ints, width: int) -> Ints:
    contexts = np.empty(len(ids), np.int64)
    for document in range(len(bounds) - 1):
        for at in range(bounds[document], bounds[document + 1]):
            contexts[np.uint64(at)] = context_of(ids, bounds[document], at, width)
    return contexts
