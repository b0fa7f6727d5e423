"""The few short words that show where a sentence cannot pause."""

import numpy as np

from pivotmark.jit import portable
from pivotmark.units.repair.characters import DIGIT
from pivotmark.units.repair.respell import SPACE

# These neither end a clause nor take a capital inside a sentence.
LINKS = ("the", "of", "and", "a", "an")
_PACKED = tuple(int.from_bytes(word.encode()) for word in LINKS)
_BEFORE_WORD = tuple(map(ord, ' *",._'))


@portable
def ends_link(text: np.ndarray, end: int, shapes: np.ndarray) -> bool:
    """Whether the word that ends at `end` is one of LINKS, in any case."""
    packed, at = 0, end - 1
    while at >= 0 and end - at <= 4 and shapes[text[at]] <= DIGIT:
        packed |= min(text[at] | 32, 255) << 8 * (end - at - 1)
        at -= 1
    return packed in _PACKED and at >= 0 and text[at] in _BEFORE_WORD


@portable
def starts_link(text: np.ndarray, start: int, shapes: np.ndarray) -> bool:
    end = start
    while end < min(len(text) - 1, start + 4) and shapes[text[end]] <= DIGIT:
        end += 1
    return text[end] == SPACE and ends_link(text, end, shapes)
