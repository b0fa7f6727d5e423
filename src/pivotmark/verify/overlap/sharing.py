"""Which words of each document other documents hold too, in linear time and bounded memory.

Documents come in rounds. Each is compared with all of its round, and with what is remembered of
earlier ones. Two documents are partners if they have a sentence or so in common, so that the
phrases which any two texts on one subject share count for nothing.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pivotmark.arrays import Bools, Ints
from pivotmark.units.batch import TokenBatch
from pivotmark.verify.overlap.shingles import PHRASE, covered, runs, runs_shorter_than, shingles

_ENOUGH, _FEWEST = 16, 4  # shingles that make partners; in a short text half of all, or `_FEWEST`
_GAP = 24  # letters: an edit, or a filled-in blank, within shared text
_SHORTEST = 32  # letters of shared text in one place
_REMEMBERED = 1 << 18  # shingles, the most widely held first


class Held(NamedTuple):
    """One document's shared text, in words."""

    stretches: Ints  # rows of a start and an end
    # For each of its shingles that is held elsewhere:
    starts: Ints
    holders: Ints  # how many documents hold it
    origins: Ints  # the number of the first of them


class Sharing:
    def __init__(self) -> None:
        self._documents = 0
        self._remembered = np.empty((3, 0), np.int64)  # hashes, holders and origins

    def compare(self, batch: TokenBatch, wanted: Bools) -> Iterator[tuple[int, Held]]:
        """One round. Yields the `wanted` rows that have a partner, in order."""
        hashes, starts, ends = shingles(batch, PHRASE)
        bounds, first_number = starts.searchsorted(batch.bounds), self._documents
        counts = np.diff(bounds)
        self._documents += len(batch)
        numbers = np.arange(first_number, self._documents).repeat(counts)
        holders, origins, firsts, fresh = self._looked_up(hashes, numbers, wanted.repeat(counts))

        voting = np.flatnonzero(fresh & (origins != numbers))
        pairs = origins[voting] * len(batch) + (numbers[voting] - first_number)
        distinct, pair_of, votes = np.unique(pairs, return_inverse=True, return_counts=True)
        origin, row = np.divmod(distinct, len(batch))
        theirs = counts[(origin - first_number).clip(min=0)]
        smaller = np.where(origin < first_number, counts[row], np.minimum(counts[row], theirs))
        partnered = voting[(votes >= (smaller // 2).clip(_FEWEST, _ENOUGH))[pair_of]]
        with_partner = np.zeros(len(hashes), np.bool_)
        with_partner[partnered] = True
        with_partner[firsts[partnered][firsts[partnered] >= 0]] = True

        rows = np.unique(numbers[with_partner]) - first_number
        for row in rows[wanted[rows]].tolist():
            own = bounds[row] + np.flatnonzero(holders[bounds[row] : bounds[row + 1]] > 1)
            begins, stops = starts[own] - batch.bounds[row], ends[own] - batch.bounds[row]
            words = batch[row]
            shared = covered(len(words), begins, stops)
            shared |= runs_shorter_than(_GAP, ~shared, words)
            found = runs(shared & ~runs_shorter_than(_SHORTEST, shared, words))
            before = begins[with_partner[own]].searchsorted(found)
            if len(found := found[before[:, 1] > before[:, 0]]):
                kept = covered(len(words), *found.T)[begins]
                yield row, Held(found, begins[kept], holders[own[kept]], origins[own[kept]])

    def _looked_up(
        self, hashes: Ints, numbers: Ints, wanted: Bools
    ) -> tuple[Ints, Ints, Ints, Bools]:
        """Per shingle: its holders, their first, its first place, and whether its document is new.

        The first place is below 0 for a shingle from an earlier round.
        """
        known, known_holders, known_origins = self._remembered
        every, numbers = np.concatenate([known, hashes]), np.concatenate([known_origins, numbers])
        # With its place in its low bits, a plain sort is stable, and several times faster.
        bits = len(every).bit_length()
        packed = every >> bits << bits | np.arange(len(every))
        packed.sort()
        order = packed & ((1 << bits) - 1)
        packed >>= bits
        heads, fresh = np.ones(len(order), np.bool_), np.ones(len(order), np.bool_)
        heads[1:] = packed[1:] != packed[:-1]
        del packed
        fresh[order[1:]] = heads[1:] | (np.diff(numbers[order]) != 0)
        kinds = np.empty(len(order), np.int64)
        kinds[order] = heads.cumsum() - 1
        firsts = order[heads]
        del order
        holders = np.bincount(kinds[fresh], minlength=len(firsts))
        holders[kinds[: len(known)]] += known_holders - 1

        # Among equals the latest stay, whole documents together.
        worth = np.concatenate([np.ones(len(known), np.bool_), wanted])[firsts] | (holders > 1)
        kept = np.flatnonzero(worth)
        if len(kept) > _REMEMBERED:
            rank = holders[kept] << bits | firsts[kept]
            kept = kept[np.argpartition(rank, -_REMEMBERED)[-_REMEMBERED:]]
        places = np.sort(firsts[kept])
        self._remembered = np.array([every[places], holders[kinds[places]], numbers[places]])

        kinds = kinds[len(known) :]
        firsts = firsts[kinds]
        return holders[kinds], numbers[firsts], firsts - len(known), fresh[len(known) :]
