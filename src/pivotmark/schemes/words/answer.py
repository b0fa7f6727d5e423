"""One answer as it is being marked: its words so far, and the choice of its next piece."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from pivotmark.arrays import Bools, Bytes, Floats, Ints, TokenIds
from pivotmark.jit import kernel
from pivotmark.randomness.words import as_rows, context_of
from pivotmark.schemes.race import sample_freely
from pivotmark.schemes.scheme import Step, quantile_index
from pivotmark.schemes.words.clocks import NO_STEM, Clocks
from pivotmark.schemes.words.field import field
from pivotmark.units.words.fold import Folding, folding
from pivotmark.units.words.reader import (
    FULL,
    IDS_HELD_BACK,
    IDS_PER_BYTE,
    STEM_SHIFT,
    ReadingState,
    flush,
    read,
)
from pivotmark.wrapping import to_int64

_STEM_BITS = 0xFFFF << STEM_SHIFT | FULL


class Spellings(NamedTuple):
    """Piece i writes `data[bounds[i] : bounds[i + 1]]`. Pieces past the last write nothing."""

    data: Bytes
    bounds: Ints
    longest: int

    @classmethod
    def of(cls, pieces: Sequence[bytes]) -> "Spellings":
        lengths = [0, *map(len, pieces)]
        data = np.frombuffer(b"".join([*pieces, b"\0"]), np.uint8)  # every start can be read
        return cls(data, np.array(list(accumulate(lengths))), max(lengths))


class WordMemory:
    """The `Memory` of a key on words."""

    def __init__(
        self,
        seeds: Callable[[TokenIds, np.random.Generator], Ints],
        width: int,
        vocabulary: Spellings,
    ) -> None:
        self._seeds, self._width, self._vocabulary = seeds, width, vocabulary
        self._clocks = Clocks()
        self._words = np.empty(0, np.uint32)
        self._places = [(ReadingState(), 0)]  # after each piece: the reader, and the words finished

    def sample(self, step: Step) -> int:
        tokens, weights = field(step.logits, step.likeliest, sample_freely(step))
        return self._winner(self._vocabulary, tokens, weights, step.rng)

    def choose(
        self, pieces: Sequence[bytes], probabilities: Floats, rng: np.random.Generator
    ) -> int:
        return self._winner(Spellings.of(pieces), np.arange(len(pieces)), probabilities, rng)

    def append(self, piece: bytes) -> None:
        words, data = self._room_for(len(piece)), np.frombuffer(piece, np.uint8)
        self._places.append(_read_on(folding(), *self._places[-1], words, data))

    def roll_back(self, length: int) -> None:
        del self._places[length + 1 :]
        self._clocks.roll_back(length)

    def __copy__(self) -> "WordMemory":
        twin = WordMemory(self._seeds, self._width, self._vocabulary)
        twin._clocks, twin._words = self._clocks.copy(), self._words.copy()
        twin._places = self._places.copy()
        return twin

    def new_stems(
        self, spellings: Spellings, pieces: Ints, skipped: int = 0
    ) -> tuple[Ints, Ints, Bools]:
        """The context and stem that each piece adds after `skipped` others, and if more follow."""
        text = (folding(), *self._places[-1], self._room_for(spellings.longest), self._width)
        return _new_stems(*text, spellings.data, spellings.bounds, pieces, skipped)

    def _winner(
        self, spellings: Spellings, pieces: Ints, weights: Floats, rng: np.random.Generator
    ) -> int:
        """Race on the first stem that each piece writes, then among the winners on the next."""
        position, skipped = len(self._places) - 1, 0
        while True:
            contexts, stems, go_on = self.new_stems(spellings, pieces, skipped)
            seeds = self._seeds(as_rows(contexts), rng)
            won = self._clocks.race(seeds, stems, weights, rng.standard_exponential(), position)
            pieces, weights, skipped = pieces[won], weights[won], skipped + 1
            if len(pieces) == 1 or not go_on[won].any():
                return int(pieces[quantile_index(weights, rng.random())])

    def _room_for(self, size: int) -> TokenIds:
        needed = self._places[-1][1] + IDS_PER_BYTE * size + IDS_HELD_BACK
        if needed > len(self._words):
            self._words = np.concatenate([self._words, np.empty(needed, np.uint32)])
        return self._words


@kernel
def _read_on(
    table: Folding, reader: ReadingState, count: int, words: TokenIds, data: Bytes
) -> tuple[ReadingState, int]:
    return read(table, reader, data, to_int64(0), len(data), words, None, count, False)


@kernel
def _gathered(data: Bytes, bounds: Ints, pieces: Ints) -> tuple[Bytes, Ints]:
    """These pieces' bytes, end to end. Loops without branches wait for all cache misses at once."""
    starts, ends, last = np.empty_like(pieces), np.zeros(len(pieces) + 1, np.int64), len(bounds) - 1
    for index, piece in enumerate(pieces):
        starts[index] = bounds[min(piece, last)]
        ends[index + 1] = ends[index] + bounds[min(piece + 1, last)] - starts[index]
    own = np.empty(ends[-1] + 1, np.uint8)
    for index in range(len(pieces)):
        own[ends[index]] = data[starts[index]]
    for index in range(len(pieces)):
        for offset in range(1, ends[index + 1] - ends[index]):
            own[ends[index] + offset] = data[starts[index] + offset]
    return own, ends


@kernel
def _new_stems(
    table: Folding,
    reader: ReadingState,
    count: int,
    words: TokenIds,
    width: int,
    data: Bytes,
    bounds: Ints,
    pieces: Ints,
    skipped: int,
) -> tuple[Ints, Ints, Bools]:
    # A piece that goes on with a word adds a stem only if it changes that word's.
    unfinished = words[count : flush(reader, words, None, count, False)].copy()
    contexts, stems = np.zeros(len(pieces), np.int64), np.full(len(pieces), NO_STEM)
    go_on = np.zeros(len(pieces), np.bool_)
    data, bounds = _gathered(data, bounds, pieces)
    for index in range(len(pieces)):
        start, stop = bounds[index], bounds[index + 1]
        after, end = read(table, reader, data, start, stop, words, None, count, False)
        at, end = count, flush(after, words, None, end, False)
        while at < min(end, count + len(unfinished)):
            if (words[at] ^ unfinished[at - count]) & _STEM_BITS:
                break
            at += 1
        at += skipped
        if at < end:
            contexts[index], stems[index] = context_of(words, 0, at, width), words[at] >> STEM_SHIFT
            go_on[index] = at + 1 < end
    return contexts, stems, go_on
