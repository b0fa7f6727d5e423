"""Which readings of a text are worth testing, and what each may spend of the level."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pivotmark.arrays import Ints
from pivotmark.documents.repair import characters
from pivotmark.documents.repair.characters import INVISIBLE, LOOK_ALIKE, NAMES
from pivotmark.documents.repair.lines import describe_lines
from pivotmark.documents.repair.reflow import reflow
from pivotmark.documents.repair.respell import BLOCK, DAMAGE, TYPOGRAPHY, respell

_AS_GIVEN = 0.51  # so that a clean text loses under 0.3 in log10 p
_PIECE = 1 << 18  # characters repaired at a time, which bounds the kernels' memory
# A change spoils about 25 characters' worth of pivots. A repair is worth a reading when that
# comes to 4% of the text, or to a fifth of some block.
_CHARACTERS_PER_CHANGE = 600
_CHANGES_IN_BLOCK = 8
_TABLES = (characters.ROW_OF, characters.KINDS, characters.SPELLINGS, characters.COMPOSITIONS)


@dataclass(frozen=True, slots=True)
class Reading:
    """One guess at what the model wrote."""

    weight: float  # its share of the level; the weights of a text's readings sum to at most 1
    repairs: tuple[str, ...]  # empty for the text as given
    _pieces: Sequence[str] = field(repr=False)
    _given: str = field(repr=False)
    _keeps_typography: bool = False

    @property
    def text(self) -> str:
        """Joined on each use, so that a long text's readings need not all be held twice."""
        return "".join(self._pieces)

    def to_original(self, offsets: Ints) -> Ints:
        """Character offsets into `text` (its length included) as offsets into the text as given."""
        offsets = np.asarray(offsets, np.int64)
        if not self.repairs:
            return offsets
        mapped, done = np.full_like(offsets, len(self._given)), 0
        for (start, given), piece in zip(_split(self._given), self._pieces, strict=True):
            inside = (offsets >= done) & (offsets < done + len(piece))
            if inside.any():
                origin = _repair(given, self._keeps_typography).origin
                mapped[inside] = start + origin[offsets[inside] - done]
            done += len(piece)
        return mapped


class Examination(NamedTuple):
    readings: list[Reading]  # the text as given comes first
    findings: dict[str, int]  # counts of "invisible" and "look_alike" characters, where not zero


def examine(text: str) -> Examination:
    """The text as given and, where it is likely to matter, up to two repaired readings.

    Models write curly quotes and bullets themselves, so a text that has those as well as other
    damage is also read with them kept.
    """
    full = _Draft(text, keep_typography=False)
    counts = {"invisible": full.made[INVISIBLE], "look_alike": full.made[LOOK_ALIKE]}
    findings = {name: count for name, count in counts.items() if count}
    if not full.matters(DAMAGE, TYPOGRAPHY):
        return Examination([Reading(1.0, (), (text,), text)], findings)
    readings, rest = [Reading(_AS_GIVEN, (), (text,), text)], 1 - _AS_GIVEN
    if full.matters(DAMAGE) and full.matters(TYPOGRAPHY):
        typeset = _Draft(text, keep_typography=True)
        readings += [full.reading(rest / 2), typeset.reading(rest / 2)]
    else:
        readings.append(full.reading(rest))
    return Examination(readings, findings)


class _Repaired(NamedTuple):
    codes: np.ndarray
    origin: np.ndarray
    made: np.ndarray  # changes of each kind
    signs: np.ndarray  # changes that speak for a repaired reading, by sort and block


def _repair(piece: str, keep_typography: bool) -> _Repaired:
    codes = np.frombuffer(piece.encode("utf-32-le", "surrogatepass"), np.uint32)
    made = np.zeros(len(NAMES), np.int64)
    signs = np.zeros((3, len(piece) // BLOCK + 1), np.int64)
    codes, origin = respell(codes, keep_typography, *_TABLES, made, signs)
    codes, origin = reflow(codes, origin, describe_lines(codes), made, signs)
    return _Repaired(codes, origin, made, signs)


def _split(text: str) -> Iterator[tuple[int, str]]:
    """Pieces with their offsets, cut after a line where there is one."""
    start = 0
    while len(text) - start > _PIECE:
        end = text.rfind("\n", start + _PIECE // 2, start + _PIECE) + 1 or start + _PIECE
        yield start, text[start:end]
        start = end
    yield start, text[start:]


class _Draft:
    """A text with every repair made, before it is known whether they matter."""

    def __init__(self, text: str, *, keep_typography: bool) -> None:
        self._text, self._keep_typography = text, keep_typography
        self._pieces: list[str] = []
        self._signs: dict[int, list[int]] = {DAMAGE: [], TYPOGRAPHY: []}
        self.made = [0] * len(NAMES)
        for _, piece in _split(text):
            repaired = _repair(piece, keep_typography)
            if any(made := repaired.made.tolist()):
                piece = str(repaired.codes, "utf-32-le", "surrogatepass")
                self.made = [old + new for old, new in zip(self.made, made, strict=True)]
                for sort, blocks in self._signs.items():
                    blocks += repaired.signs[sort].tolist()
            self._pieces.append(piece)

    def matters(self, *sorts: int) -> bool:
        blocks = [sum(signs) for signs in zip(*(self._signs[sort] for sort in sorts), strict=True)]
        return bool(blocks) and (
            max(blocks) >= _CHANGES_IN_BLOCK
            or sum(blocks) * _CHARACTERS_PER_CHANGE >= len(self._text)
        )

    def reading(self, weight: float) -> Reading:
        repairs = tuple(name for name, count in zip(NAMES, self.made, strict=True) if count)
        return Reading(weight, repairs, self._pieces, self._text, self._keep_typography)
