"""The order in which one piece of text is repaired."""

from typing import NamedTuple

import numpy as np

from pivotmark.arrays import Bools, Ints
from pivotmark.jit import as_text, interpretable_on, kernel
from pivotmark.units.repair import case, layout, strays
from pivotmark.units.repair.characters import NAMES, tables
from pivotmark.units.repair.draft import Mended
from pivotmark.units.repair.needs import assess
from pivotmark.units.repair.points import CASE, LAYOUT, STRAY
from pivotmark.units.repair.reflow import reflow
from pivotmark.units.repair.respell import BLOCK, respell
from pivotmark.units.repair.survey import survey
from pivotmark.units.unicode import code_points, text_of

PIECE = 1 << 18  # characters repaired at a time, which bounds the kernels' memory
_KINDS = len(NAMES)
_POINTS = {LAYOUT: 4, STRAY: 4, CASE: 8}  # a wrong guess at case costs most


class Repaired(NamedTuple):
    codes: np.ndarray
    origin: np.ndarray  # where in the piece each code point came from
    made: Ints  # changes, by index into NAMES
    other_repairs: tuple[str, ...] = ()


def first_look(piece: str) -> tuple[np.ndarray, Ints, int, Bools]:
    """The code points and changes of `plain_repair`, and what `assess` makes of them."""
    return _first_look(code_points(piece), *tables())


@interpretable_on("text", as_text)
@kernel
def _first_look(
    text: np.ndarray,
    row_of: np.ndarray,
    kinds: np.ndarray,
    spellings: np.ndarray,
    compositions: np.ndarray,
    shapes: np.ndarray,
) -> tuple[np.ndarray, Ints, int, Bools]:
    """One call for all that a clean text needs, since calls cost more than short texts do."""
    made, signs = np.zeros(_KINDS, np.int64), np.zeros((len(text) // BLOCK + 1, 3), np.int64)
    no = len(text) < 0  # a literal False would have the kernels compiled once more
    codes, origin = respell(text, no, row_of, kinds, spellings, compositions, made, signs)
    codes, origin = reflow(codes, origin, no, made, signs)
    needs, suspect = assess(survey(codes, origin, shapes, len(signs)), signs, len(text))
    return codes, made, needs, suspect


def respelled(piece: str, keep_typography: bool) -> Repaired:
    """With each character repaired, and lines and spaces as they were."""
    made = np.zeros(_KINDS, np.int64)
    arrays = respell(code_points(piece), keep_typography, *tables()[:4], made, _no_signs(piece))
    return Repaired(*arrays, made)


def plain_repair(piece: str, keep_typography: bool) -> Repaired:
    """Undo what saving and pasting do."""
    codes, origin, made, _ = respelled(piece, keep_typography)
    return Repaired(*reflow(codes, origin, False, made, _no_signs(piece)), made)


def thorough_repair(piece: str, keep_typography: bool) -> Repaired:
    """Also undo margins, stray symbols and changes of case, which takes guesses and more time."""
    codes, origin, made, _ = respelled(piece, keep_typography)
    draft, signs = Mended(text_of(codes), origin), _no_signs(piece)
    if _shown(*reflow(codes, origin, False, made.copy(), signs)) - {CASE}:
        _tidy(draft)
    codes, origin = reflow(draft.codes(), draft.origin, True, made, signs)
    if CASE in _shown(codes, origin):
        codes = code_points(case.with_capitals(text_of(codes)))
        draft.repairs.append("case")
    return Repaired(codes, origin, made, tuple(draft.repairs))


def _tidy(draft: Mended) -> None:
    draft.edit("quoting and indents", layout.quoting(draft.text))
    draft.edit("spaced-out letters", layout.letter_spacing(draft.text))
    draft.edit("margins", layout.left_margins(draft.text))
    draft.edit("margins", layout.right_margins(draft.text))
    draft.edit("tabs and wide spaces", layout.wide_spaces(draft.text))
    if STRAY in _shown(draft.codes(), draft.origin):
        draft.edit("accents", strays.accents(draft.text))
        draft.edit("stray symbols", strays.foreign_letters(draft.text))
        draft.edit("stray symbols", strays.stray_symbols(draft.text))
    draft.edit("blank lines", layout.blank_lines(draft.text))


def _shown(codes: np.ndarray, origin: np.ndarray) -> set[int]:
    """The sorts of damage that a text shows. It is under suspicion, so few points are enough."""
    points = survey(codes, origin, tables().shapes, int(origin.max(initial=0)) // BLOCK + 1).sum(0)
    return {
        sort
        for sort, enough in _POINTS.items()
        if points[sort] >= min(enough, len(codes) // 100 + 1)
    }


def _no_signs(piece: str) -> Ints:
    return np.zeros((len(piece) // BLOCK + 1, 3), np.int64)
