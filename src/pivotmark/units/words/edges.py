"""What stands between two words: where a passage may be cut, and whether a sentence ends."""

import numpy as np

from pivotmark.arrays import Bytes, Ints
from pivotmark.jit import as_text, interpretable_on, kernel
from pivotmark.units.unit import LINE, SENTENCE
from pivotmark.wrapping import to_int64

_NEWLINE, _SPACE = map(ord, "\n ")
_STOPS = tuple(map(ord, ".!?…؟।"))  # they end a sentence when white space follows
_WIDE_STOPS = tuple(map(ord, "。！？"))


@interpretable_on("text", as_text)
@kernel
def edges(text: np.ndarray, places: Ints) -> tuple[Ints, Bytes]:
    """Where each word starts, then the text's end; and the kind of break before each word.

    A word takes with it the quotation mark before it, or its line's bullet or number.
    """
    starts, breaks = np.full(len(places) + 1, len(text)), np.zeros(len(places), np.uint8)
    for index in range(len(places)):
        start = places[index, 0] if index else 0
        lines, stopped, ended = 0, False, False
        for at in range(places[index - 1, 1] if index else 0, places[index, 0]):
            code = to_int64(text[at])
            lines += code == _NEWLINE
            stopped |= code in _STOPS
            ended |= code in _WIDE_STOPS or (stopped and code <= _SPACE)
            if code == _NEWLINE or (code == _SPACE and index and not lines):
                start = at + 1
        # A word's initial has an id of its own, and the same place.
        follows_initial = index > 0 and places[index, 0] == places[index - 1, 0]
        starts[index] = starts[index - 1] if follows_initial else start
        if index:
            # One line end alone may be a wrap.
            breaks[index] = LINE if lines > 1 or (lines and ended) else SENTENCE if ended else 0
    return starts, breaks
