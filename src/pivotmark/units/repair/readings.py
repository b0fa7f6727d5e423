"""Which readings of a text are worth testing, and the share of false alarms that each may raise."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from operator import add
from typing import NamedTuple

import numpy as np

from pivotmark.arrays import Bools, Ints
from pivotmark.units.repair.characters import NAMES
from pivotmark.units.repair.clutter import Cleared, without_clutter, without_entities
from pivotmark.units.repair.findings import findings_from, findings_in
from pivotmark.units.repair.needs import ANY, FOR_DAMAGE, FOR_TYPOGRAPHY, THOROUGH
from pivotmark.units.repair.passes import PIECE, Repaired, first_look, plain_repair
from pivotmark.units.repair.respell import BLOCK
from pivotmark.units.unicode import text_of

_AS_GIVEN = 0.51  # so that a clean text loses under 0.3 in log10 p
# How the rest is shared by one, two or three repaired readings, of which the first is likeliest.
_SHARES = ((), (1.0,), (0.7, 0.3), (0.6, 0.2, 0.2))
_LONGEST_READ_THRICE = 10_000_000  # characters; a third copy of more would take too much memory
_MOST_SUSPECT_BLOCKS = 2000  # the thorough repair can take a few milliseconds over each


class _Piece(NamedTuple):
    """`given[start:end]`, how it is repaired, and what that leaves."""

    start: int
    end: int
    repair: Callable[[str, bool], Repaired]
    text: str = ""


@dataclass(slots=True)  # not frozen, since that is slow to build
class Reading:
    """One guess at what the model wrote."""

    weight: float  # its p-value is divided by this; a text's weights sum to at most 1
    repairs: tuple[str, ...]  # empty for the text as given; no two readings have the same
    given: str = field(repr=False)
    _pieces: Sequence[_Piece] = field(default=(), repr=False)
    _keeps_typography: bool = False

    @classmethod
    def as_given(cls, text: str, weight: float = 1.0) -> "Reading":
        return cls(weight, (), text)

    @property
    def text(self) -> str:
        """Joined on each use, so that a long text's readings need not all be held twice."""
        return "".join([piece.text for piece in self._pieces]) if self.repairs else self.given

    def to_original(self, offsets: Ints) -> Ints:
        """Character offsets into `text` (its length included) as offsets into the text as given."""
        offsets = np.asarray(offsets, np.int64)
        if not self.repairs:
            return offsets
        mapped, done = np.full_like(offsets, len(self.given)), 0
        for start, end, repair, text in self._pieces:
            inside = (offsets >= done) & (offsets < done + len(text))
            if inside.any():
                origin = repair(self.given[start:end], self._keeps_typography).origin
                mapped[inside] = start + origin[offsets[inside] - done]
            done += len(text)
        return mapped


@dataclass(slots=True, kw_only=True)
class _ClearedReading(Reading):
    """A reading of what is left of the text without its clutter."""

    cleared: Cleared = field(repr=False)
    inner: Reading

    @property
    def text(self) -> str:
        return self.inner.text

    def to_original(self, offsets: Ints) -> Ints:
        return self.cleared.to_original(self.inner.to_original(offsets))


class Examination(NamedTuple):
    readings: list[Reading]  # the text as given comes first
    findings: dict[str, int]  # counts of "invisible" and "look_alike" characters, where not zero


def examine(text: str) -> Examination:
    """The readings for a unit that any change of spelling or spacing disturbs."""
    cleared = without_clutter(text)
    return _behind(text, cleared, _repaired(cleared.text)) if cleared else _repaired(text)


def examine_words(text: str) -> Examination:
    """Words are read alike in any spelling and spacing, but an entity looks like one more."""
    cleared = without_entities(text)
    plain = cleared.text if cleared else text
    found = Examination([Reading.as_given(plain)], findings_in(plain))
    return _behind(text, cleared, found) if cleared else found


def _behind(text: str, cleared: Cleared, found: Examination) -> Examination:
    """The readings of the cleared text share what the text as given leaves."""
    others = [
        _ClearedReading(
            (1 - _AS_GIVEN) * inner.weight,
            (cleared.repair, *inner.repairs),
            text,
            cleared=cleared,
            inner=inner,
        )
        for inner in (*found.readings[1:], found.readings[0])  # the most repaired comes first
    ]
    return Examination([Reading.as_given(text, _AS_GIVEN), *others], found.findings)


def _repaired(text: str) -> Examination:
    """The text as given and, where it is likely to matter, up to three repaired readings.

    Those are a thorough repair, a plain one, and the first of them with curly quotes and bullets
    kept, since models write these themselves.
    """
    plain: list[_Piece] = []
    suspects, needs, made, allowance = [], 0, [0] * len(NAMES), _MOST_SUSPECT_BLOCKS
    for start, end in _split(text):
        codes, counts, flags, suspect = first_look(text[start:end])
        needs |= flags
        made = list(map(add, made, counts.tolist())) if start else counts.tolist()
        if needs or len(text) > PIECE:
            plain.append(_Piece(start, end, plain_repair, text_of(codes)))
            if flags & THOROUGH:
                suspect[suspect.cumsum() > allowance] = False
                allowance -= int(suspect.sum())
            suspects.append(suspect)
    findings = findings_from(text, made)
    if not needs:
        return Examination([Reading.as_given(text)], findings)

    repaired, plan = [], plain
    if needs & THOROUGH:
        plan = [part for pair in zip(plain, suspects, strict=True) for part in _parts(text, *pair)]
        repaired.append(_read(text, plan, keep_typography=False))
    if needs & ANY:
        repaired.append(Reading(0, tuple(compress(NAMES, made)), text, plain))
    if len(text) > _LONGEST_READ_THRICE:
        del repaired[1:]
    elif needs & FOR_TYPOGRAPHY and needs & (FOR_DAMAGE | THOROUGH):
        repaired.append(_read(text, plan, keep_typography=True))
    return Examination(_weighed(text, repaired), findings)


def _weighed(text: str, repaired: list[Reading]) -> list[Reading]:
    distinct: dict[tuple[str, ...], Reading] = {}
    for reading in repaired:
        if reading.repairs:
            distinct.setdefault(reading.repairs, reading)
    for share, reading in zip(_SHARES[len(distinct)], distinct.values(), strict=True):
        reading.weight = (1 - _AS_GIVEN) * share
    return [Reading.as_given(text, _AS_GIVEN if distinct else 1.0), *distinct.values()]


def _read(text: str, plan: list[_Piece], *, keep_typography: bool) -> Reading:
    pieces, made = [], np.zeros(len(NAMES), np.int64)
    others: dict[str, None] = {}
    for start, end, repair, _ in plan:
        repaired = repair(text[start:end], keep_typography)
        pieces.append(_Piece(start, end, repair, text_of(repaired.codes)))
        made += repaired.made
        others |= dict.fromkeys(repaired.other_repairs)
    return Reading(0, (*compress(NAMES, made.tolist()), *others), text, pieces, keep_typography)


def _parts(text: str, piece: _Piece, suspect: Bools) -> Iterator[_Piece]:
    """Suspect blocks and their neighbours are repaired thoroughly, and the rest plainly."""
    from pivotmark.units.repair.thorough import thorough_repair

    thorough = np.convolve(suspect, [1, 1, 1])[1:-1] > 0
    repairs, start = (plain_repair, thorough_repair), piece.start
    for block in np.flatnonzero(thorough[1:] != thorough[:-1]).tolist():
        end = piece.start + (block + 1) * BLOCK
        end = text.rfind("\n", end - BLOCK // 2, end) + 1 or end
        yield _Piece(start, end, repairs[int(thorough[block])])
        start = end
    yield _Piece(start, piece.end, repairs[int(thorough[-1])])


def _split(text: str) -> Iterator[tuple[int, int]]:
    """The edges of pieces, cut after a line where there is one."""
    start = 0
    while len(text) - start > PIECE:
        end = text.rfind("\n", start + PIECE // 2, start + PIECE) + 1 or start + PIECE
        yield start, end
        start = end
    yield start, len(text)
