"""Which readings of a text are worth testing, and what each may spend of the level."""

from codecs import utf_32_le_decode, utf_32_le_encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from operator import add
from typing import NamedTuple

import numpy as np

from pivotmark.arrays import Ints
from pivotmark.units.repair import characters
from pivotmark.units.repair.characters import INVISIBLE, LOOK_ALIKE, NAMES
from pivotmark.units.repair.lines import describe_lines
from pivotmark.units.repair.reflow import reflow
from pivotmark.units.repair.respell import BLOCK, DAMAGE, TYPOGRAPHY, respell

_AS_GIVEN = 0.51  # so that a clean text loses under 0.3 in log10 p
_PIECE = 1 << 18  # characters repaired at a time, which bounds the kernels' memory
# A change spoils about 25 characters' worth of pivots. A repair is worth a reading when that
# comes to 4% of the text, or to a fifth of some block.
_CHARACTERS_PER_CHANGE = 600
_CHANGES_IN_BLOCK = 8
_LONGEST_READ_THRICE = 10_000_000  # characters; a third copy of more would take too much memory
_FINDINGS = (("invisible", INVISIBLE), ("look_alike", LOOK_ALIKE))
_TABLES = (characters.ROW_OF, characters.KINDS, characters.SPELLINGS, characters.COMPOSITIONS)


@dataclass(frozen=True, slots=True)
class Reading:
    """One guess at what the model wrote."""

    weight: float  # its share of the level; the weights of a text's readings sum to at most 1
    repairs: tuple[str, ...]  # empty for the text as given
    _pieces: Sequence[str] = field(repr=False)
    given: str = field(repr=False)
    _keeps_typography: bool = False

    @classmethod
    def as_given(cls, text: str, weight: float = 1.0) -> "Reading":
        return cls(weight, (), (text,), text)

    @property
    def text(self) -> str:
        """Joined on each use, so that a long text's readings need not all be held twice."""
        return "".join(self._pieces)

    def to_original(self, offsets: Ints) -> Ints:
        """Character offsets into `text` (its length included) as offsets into the text as given."""
        offsets = np.asarray(offsets, np.int64)
        if not self.repairs:
            return offsets
        mapped, done = np.full_like(offsets, len(self.given)), 0
        for (start, given), piece in zip(_split(self.given), self._pieces, strict=True):
            inside = (offsets >= done) & (offsets < done + len(piece))
            if inside.any():
                _, origin = _repair(given, self._keeps_typography, *_counters(given))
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
    pieces, made, signs = _draft(text, keep_typography=False)
    findings = {name: made[kind] for name, kind in _FINDINGS if made[kind]}
    damage, typography, size = signs[DAMAGE], signs[TYPOGRAPHY], len(text)
    if not _matters(list(map(add, damage, typography)), size):
        return Examination([Reading.as_given(text)], findings)
    both = size <= _LONGEST_READ_THRICE and _matters(damage, size) and _matters(typography, size)
    weight = (1 - _AS_GIVEN) / (1 + both)
    readings = [Reading.as_given(text, _AS_GIVEN), Reading(weight, _names(made), pieces, text)]
    if both:
        pieces, made, _ = _draft(text, keep_typography=True)
        readings.append(Reading(weight, _names(made), pieces, text, _keeps_typography=True))
    return Examination(readings, findings)


def _matters(signs: list[int], length: int) -> bool:
    return max(signs) >= _CHANGES_IN_BLOCK or sum(signs) * _CHARACTERS_PER_CHANGE > length


def _names(made: list[int]) -> tuple[str, ...]:
    return tuple(compress(NAMES, made))


def _draft(text: str, *, keep_typography: bool) -> tuple[list[str], list[int], list[list[int]]]:
    """The text with every repair made, the changes by kind, and their signs by sort and block."""
    pieces = []
    made, signs = _counters(text)
    for start, piece in _split(text):
        codes, _ = _repair(piece, keep_typography, made, signs[start // BLOCK :])
        pieces.append(utf_32_le_decode(codes.data, "surrogatepass")[0])
    return pieces, made.tolist(), signs.T.tolist()


def _counters(text: str) -> tuple[Ints, Ints]:
    return np.zeros(len(NAMES), np.int64), np.zeros((len(text) // BLOCK + 1, 3), np.int64)


def _repair(
    piece: str, keep_typography: bool, made: Ints, signs: Ints
) -> tuple[np.ndarray, np.ndarray]:
    """The repaired code points, and where in the piece each came from."""
    codes = np.frombuffer(utf_32_le_encode(piece, "surrogatepass")[0], np.uint32)
    codes, origin = respell(codes, keep_typography, *_TABLES, made, signs)
    return reflow(codes, origin, describe_lines(codes), made, signs)


def _split(text: str) -> Iterator[tuple[int, str]]:
    """Pieces with their offsets, cut after a line where there is one."""
    start = 0
    while len(text) - start > _PIECE:
        end = text.rfind("\n", start + _PIECE // 2, start + _PIECE) + 1 or start + _PIECE
        yield start, text[start:end]
        start = end
    yield start, text[start:]
