"""Whether a detected mark looks forged. It is a caution, and changes no p-value or verdict."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from pivotmark.arrays import Bools, Floats, Ints, TokenIds
from pivotmark.assist.ngrams import ANY, STEPS_PER_NAT, Ngrams, history_of, stems_of
from pivotmark.jit import interpretable, interpretable_on, kernel, portable
from pivotmark.keys.key import Key
from pivotmark.randomness.words import letters_wanted
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.forgery import log_seam_odds, tied_to
from pivotmark.units.batch import TokenBatch
from pivotmark.units.unit import Unit
from pivotmark.units.words.reader import LETTERS
from pivotmark.wrapping import to_int64

# These let about 1% of edited answers get a sign (docs/results/forgery.md).
_MOST_TIED, _MORE_PER_WIDTH = 1.6, 0.2  # standard errors; an edit spoils more of a wide context
_MOST_SEAM_ODDS = 20
_FEWEST_FOR_SEAMS = {"word": 250, "token": 100}  # steps; a seam spoils more tokens than words
_ENGLISH = 0.6  # the least share of its words that the table must know
_LEAD = 4  # units at the start that serve only as context
_SLOT_BITS = 20

# How common a step is, by a regression of forgers' evidence on what the table holds: a sum over
# the context's words, less the rarity of its own word, alone and after the last.
_PER_WORD, _PER_LOG_FOLLOWERS, _OWN_RARITY, _OWN_PAIR = -11.0, 3.0, 1.1, 2.0
_LOG_FOLLOWERS = np.log1p(np.arange(256.0))


def signs_of_forgery(
    key: Key,
    batch: TokenBatch,
    evidence: Evidence,
    rows: Sequence[int],
    extents: Sequence[tuple[int, int]],
) -> dict[int, str]:
    """By index into `rows`, for those with a sign. `extents` span their marks, in units."""
    if key.unit.name not in _FEWEST_FOR_SEAMS or key.layer == "seals":
        return {}
    own = (batch.ids, batch.bounds, evidence.positions, evidence.bounds)
    ids, places, steps, bounds = _within(*own, np.array(rows), np.array(extents))
    pivots, source = evidence.pivots[steps], key.scheme.source
    if key.unit.name == "word":
        rarities, followers = _table()
        rarities = rarities[stems_of(ids)]
        commonness, reaches = _words(ids, rarities, followers, places, bounds, source.reach)
        learnt = tied_to(commonness, pivots, bounds) > _MOST_TIED + _MORE_PER_WIDTH * source.width
    else:
        words, learnt = _word_numbers(key.unit, ids), np.zeros(len(rows), bool)
        earliest = words.take(places - source.width, mode="clip")
        places, reaches = words[places], words[places] - earliest
    odds = log_seam_odds(pivots, places, reaches, bounds, _FEWEST_FOR_SEAMS[key.unit.name])
    signs = {"learnt": learnt, "collage": odds > math.log(_MOST_SEAM_ODDS)}
    return {index: sign for sign, has in signs.items() for index in has.nonzero()[0].tolist()}


@cache
def _table() -> tuple[Any, Any]:
    """Each stem's rarity, and by a history's hash how many stems are known to follow it."""
    table, followers = Ngrams.load(), np.zeros(1 << _SLOT_BITS, np.uint8)
    followers[table.histories >> 32 - _SLOT_BITS] = table.sizes
    return table.rarities / np.float32(STEPS_PER_NAT), followers


@portable
def _log_followers(followers: Any, second: int, last: int) -> float:
    slot = history_of(to_int64(second), to_int64(last)) >> 32 - _SLOT_BITS
    return float(_LOG_FOLLOWERS[followers[np.uint64(slot)]])


def _word_numbers(unit: Unit, ids: TokenIds) -> Ints:
    """For each token, which of the words between white space it belongs to."""
    opens, closes = (blank.take(ids, mode="clip") for blank in _blank_ends(unit))
    return ((opens | np.roll(closes, 1)) & ~closes).cumsum()


@cache
def _blank_ends(unit: Any) -> tuple[Bools, ...]:
    """Whether each token starts with white space, and whether it ends with it."""
    blank, bounds = unit.pieces.spellings <= ord(" "), unit.pieces.bounds
    return tuple(blank.take(at, mode="clip") for at in (bounds[:-1], bounds[1:] - 1))


@interpretable
@kernel
def _within(
    ids: TokenIds, id_bounds: Ints, positions: Ints, step_bounds: Ints, rows: Ints, extents: Ints
) -> tuple[TokenIds, Ints, Ints, Ints]:
    """The extents' ids end to end, each step's place among them, its index, and their bounds."""
    size = (extents[:, 1] - extents[:, 0]).sum()
    kept, bounds = np.empty(size, np.uint32), np.zeros(len(rows) + 1, np.int64)
    places, steps, origin = np.empty(size, np.int64), np.empty(size, np.int64), 0
    for index, row in enumerate(rows):
        start, end, count = extents[index, 0], extents[index, 1], bounds[index]
        for at in range(start, end):
            kept[np.uint64(origin + at - start)] = ids[np.uint64(id_bounds[row] + at)]
        for step in range(step_bounds[row], step_bounds[row + 1]):
            if start + _LEAD <= positions[step] < end:
                places[count], steps[count] = origin + positions[step] - start, step
                count += 1
        bounds[index + 1], origin = count, origin + end - start
    return kept, places[: bounds[-1]], steps[: bounds[-1]], bounds


@interpretable_on("ids")
@kernel
def _words(
    ids: TokenIds, rarities: Any, followers: Any, places: Ints, bounds: Ints, reach: int
) -> tuple[Floats, Ints]:
    """How common each step is, or 0 throughout another language, and its context's length."""
    commonness, reaches = np.zeros(len(places)), np.zeros(len(places), np.int64)
    words = np.empty(len(ids))
    for stretch in range(len(bounds) - 1):
        first, last, known = bounds[stretch], bounds[stretch + 1], 0
        if first == last:
            continue
        start, end = places[first] - _LEAD, places[last - 1] + 1
        for at in range(start, end):
            after = _log_followers(followers, ANY, ids[np.uint64(at)])
            words[np.uint64(at)] = _PER_WORD + _PER_LOG_FOLLOWERS * after - rarities[np.uint64(at)]
            known += after > 0
        for step in range(first, last):
            at = place = places[np.uint64(step)]
            pair = _log_followers(followers, ids[np.uint64(at - 1)], ids[np.uint64(at)])
            total = _OWN_PAIR * pair - _OWN_RARITY * rarities[np.uint64(at)]
            wanted = letters_wanted(ids[np.uint64(at)], reach)
            while wanted > 0 and at > start:
                at -= 1
                wanted -= to_int64(ids[np.uint64(at)]) & LETTERS
                total += words[np.uint64(at)]
            reaches[np.uint64(step)] = place - at
            commonness[np.uint64(step)] = total
        if known < _ENGLISH * (end - start):
            commonness[first:last] = 0
    return commonness, reaches
