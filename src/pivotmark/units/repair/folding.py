"""The repair of single characters, for a stream, which has one reading and comes word by word."""

import re
from functools import cache

import numpy as np

from pivotmark.units.repair.characters import ODD_SPACE, WIDE_SPACE, tables
from pivotmark.units.repair.passes import respelled
from pivotmark.units.unicode import text_of


def with_plain_spaces(text: str) -> str:
    """Every character keeps its place, so that this can be done to a chunk cut anywhere."""
    return text if text.isascii() else _odd_space().sub(" ", text)


def folded(word: str) -> str:
    """Without invisible, styled and look-alike characters. Curly quotes stay: models write them."""
    if word.isascii() and word.isprintable():
        return word
    # A carriage return's line feed may be in the next word.
    return text_of(respelled(word.replace("\r", ""), keep_typography=True).codes)


@cache
def _odd_space() -> re.Pattern[str]:
    known = tables()
    spaces = np.flatnonzero(known.kinds[known.row_of[:WIDE_SPACE]] == ODD_SPACE)
    return re.compile(f"[{text_of(spaces)}]")
