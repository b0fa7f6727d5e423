"""Counts of the characters that can be put in to hide a mark."""

import re
from collections.abc import Sequence

import numpy as np

from pivotmark.jit import as_text, interpretable_on, kernel
from pivotmark.units.repair.characters import (
    FILLER,
    INVISIBLE,
    LATIN,
    LOOK_ALIKE,
    STYLED,
    tables,
)
from pivotmark.units.repair.passes import PIECE, respelled
from pivotmark.units.unicode import code_points

_RIGHT_TO_LEFT = re.compile("[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# Not the two overrides. A mark straight after a letter of such a script was never counted.
_DIRECTION = re.compile("[\u061c\u202a-\u202c\u2066-\u2069]|(?<![\u0590-\u17ff])[\u200e\u200f]")


def findings_from(text: str, made: Sequence[int]) -> dict[str, int]:
    """From the changes of a plain repair. Right-to-left text needs its direction marks."""
    invisible = made[INVISIBLE]
    if invisible and _RIGHT_TO_LEFT.search(text):
        invisible -= sum(1 for _ in _DIRECTION.finditer(text))
    counts = {"invisible": invisible, "look_alike": made[LOOK_ALIKE]}
    return {name: count for name, count in counts.items() if count > 0}


def findings_in(text: str) -> dict[str, int]:
    """For a unit that needs no repair, and so must not pay for one on ordinary text."""
    if text.isascii():
        return {}
    known = tables()
    pieces = (text[start : start + PIECE] for start in range(0, len(text), PIECE))
    made = [
        respelled(piece, keep_typography=True).made
        for piece in pieces
        if _is_suspect(code_points(piece), known.row_of, known.kinds)
    ]
    return findings_from(text, np.sum(made, axis=0).tolist()) if made else {}


@interpretable_on("text", as_text)
@kernel
def _is_suspect(text: np.ndarray, row_of: np.ndarray, kinds: np.ndarray) -> bool:
    before = 0
    for c in text:
        kind = int(kinds[row_of[c]])
        mixed = ((kind == LOOK_ALIKE) & (before == LATIN)) | (
            (kind == LATIN) & (before == LOOK_ALIKE)
        )
        if mixed | (kind == INVISIBLE) | (kind == FILLER) | (kind == STYLED):
            return True
        before = kind
    return False
