"""Token ids of a text that is still growing, whatever the places where its chunks were cut.

The text alone decides what is encoded together: a word with the space before it, or a window of
a long run without spaces. Each is encoded after some text before it, whose tokens are dropped,
because many tokenizers treat the start of a text specially.
"""

import codecs
import re
from typing import NamedTuple

import numpy as np

from pivotmark.arrays import Ints, TokenIds
from pivotmark.errors import PivotmarkError
from pivotmark.units.repair import folded, with_plain_spaces
from pivotmark.units.unit import Unit

_WORD_END = re.compile(r"(?<=\S)(?= )")
_STRIDE, _MARGIN = 32, 16  # characters that a window yields, and that it sees on either side
_LEAD = "a"  # stands for the word before
_OPENING = 4  # characters within which UTF-16 and UTF-32 give themselves away


class TextWindow(NamedTuple):
    """`text[start:stop]` yields tokens; the rest only surrounds it."""

    text: str
    start: int = 0
    stop: int | None = None


class Settled(NamedTuple):
    """Text that no later chunk can change."""

    words: list[str]
    windows: dict[int, TextWindow]  # by index into `words`, where a word is only a window's middle
    ends: Ints  # of each word, in characters of the whole text

    def encode(self, unit: Unit) -> tuple[TokenIds, Ints]:
        """The ids, and where in the whole text each one's word ends."""
        texts = [_LEAD + folded(word) for word in self.words]
        for index, window in self.windows.items():
            texts[index] = window.text
        batch = unit.encode([*texts, _LEAD])
        firsts, lasts = batch.bounds[:-2] + len(batch[len(texts)]), batch.bounds[1:-1].copy()
        for index, (text, start, stop) in self.windows.items():
            ids, origin = batch[index], batch.bounds[index]
            places = unit.offsets(text, ids, np.arange(len(ids)))
            firsts[index] = origin + places.searchsorted(start)
            if stop is not None:
                lasts[index] = origin + places.searchsorted(stop)
        counts = np.maximum(lasts - firsts, 0)
        shifts = firsts - (counts.cumsum() - counts)
        return batch.ids[np.arange(counts.sum()) + shifts.repeat(counts)], self.ends.repeat(counts)


class GrowingText:
    """Holds back only the last word, or the last window of a run without spaces."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._open = ""  # the unfinished word's characters that have yielded nothing yet
        self._before = ""  # its last characters that have
        self._settled = 0

    def add(self, text: str, *, final: bool = False) -> tuple[TokenIds, Ints]:
        settled = self.settle(with_plain_spaces(text), final)
        return (
            settled.encode(self._unit) if settled.words else (np.empty(0, np.uint32), settled.ends)
        )

    def settle(self, text: str, final: bool) -> Settled:
        """The words that `text` settles. With `final`, all that are left."""
        *finished, last = _WORD_END.split(self._open + text)
        words: list[str] = []
        windows: dict[int, TextWindow] = {}
        for word in [*finished, last] if final else finished:
            if self._before or len(word) >= _STRIDE + _MARGIN or word[:1] != " ":
                word = self._add_windows(word, words, windows)
                windows[len(words)], self._before = self._window(word, ""), ""
            words.append(word)
        self._open = "" if final else self._add_windows(last, words, windows)
        ends = self._settled + np.cumsum([0, *map(len, words)])
        self._settled = int(ends[-1])
        return Settled(words, windows, ends[1:])

    def _add_windows(self, word: str, words: list[str], windows: dict[int, TextWindow]) -> str:
        """Settle all of a long word but its end, which is returned."""
        start = 0
        while len(word) - start >= _STRIDE + _MARGIN:
            middle, start = word[start : start + _STRIDE], start + _STRIDE
            windows[len(words)] = self._window(middle, word[start : start + _MARGIN])
            words.append(middle)
            self._before = middle[-_MARGIN:]
        return word[start:]

    def _window(self, middle: str, after: str) -> TextWindow:
        lead = self._before or (_LEAD if middle.startswith(" ") else "")
        lead, kept, seen = map(folded, (lead, middle, after))
        stop = len(lead) + len(kept) if after else None
        return TextWindow(lead + kept + seen, len(lead), stop)


class ChunkDecoder:
    """Text from chunks of text or of UTF-8, which may be cut inside a character."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._opening = ""

    def decode(self, chunk: str | bytes, *, final: bool = False) -> str:
        if isinstance(chunk, bytes):
            return self._past_opening(self._decoder.decode(chunk, final))
        return self._past_opening(self._decoder.decode(b"", True) + chunk)

    def _past_opening(self, text: str) -> str:
        """Drop a byte order mark, and refuse what is plainly not UTF-8."""
        first = not self._opening
        self._opening += text[: _OPENING - len(self._opening)]
        if "\0" in self._opening or self._opening.startswith("\ufffd\ufffd"):
            raise PivotmarkError("the stream is binary, or UTF-16 or UTF-32; send it as UTF-8 text")
        return text.removeprefix("\ufeff") if first else text
