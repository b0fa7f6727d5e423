"""The thorough repair of one piece of text. Few texts need it, so it is imported late."""

import numpy as np

from pivotmark.units.repair import case, layout, strays
from pivotmark.units.repair.characters import tables
from pivotmark.units.repair.draft import Mended
from pivotmark.units.repair.passes import Repaired, no_signs, respelled
from pivotmark.units.repair.points import CASE, LAYOUT, STRAY
from pivotmark.units.repair.reflow import reflow
from pivotmark.units.repair.respell import BLOCK
from pivotmark.units.repair.survey import survey
from pivotmark.units.unicode import code_points, text_of

_POINTS = {LAYOUT: 4, STRAY: 4, CASE: 8}  # a wrong guess at case costs most


def thorough_repair(piece: str, keep_typography: bool) -> Repaired:
    """Also undo margins, stray symbols and changes of case, which takes guesses and more time."""
    codes, origin, made, _ = respelled(piece, keep_typography)
    draft, signs = Mended(text_of(codes), origin), no_signs(piece)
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
