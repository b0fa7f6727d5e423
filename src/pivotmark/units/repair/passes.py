"""The plain repair of one piece of text, and the look at what it leaves."""

from typing import NamedTuple

import numpy as np

from pivotmark.arrays import Bools, Ints
from pivotmark.jit import as_text, interpretable_on, kernel
from pivotmark.units.repair.characters import NAMES, tables
from pivotmark.units.repair.needs import assess
from pivotmark.units.repair.reflow import reflow
from pivotmark.units.repair.respell import BLOCK, respell
from pivotmark.units.repair.survey import survey
from pivotmark.units.unicode import code_points

PIECE = 1 << 18  # characters repaired at a time, which bounds the kernels' memory
_KINDS = len(NAMES)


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
    arrays = respell(code_points(piece), keep_typography, *tables()[:4], made, no_signs(piece))
    return Repaired(*arrays, made)


def plain_repair(piece: str, keep_typography: bool) -> Repaired:
    """Undo what saving and pasting do."""
    codes, origin, made, _ = respelled(piece, keep_typography)
    return Repaired(*reflow(codes, origin, False, made, no_signs(piece)), made)


def no_signs(piece: str) -> Ints:
    return np.zeros((len(piece) // BLOCK + 1, 3), np.int64)
