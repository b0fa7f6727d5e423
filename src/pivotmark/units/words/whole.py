"""Whole texts at once, with a shortcut for words of ASCII letters alone.

`read` decides at each byte, and the processor guesses wrong at each word's end. Here one pass finds
the words and another hashes the plain ones, both without such a branch. All else goes to `read`.
"""

import numpy as np

from pivotmark.arrays import Bytes, Ints, TokenIds
from pivotmark.jit import as_text, borrowing_kernel, interpretable_on, portable
from pivotmark.units.words import fold
from pivotmark.units.words.reader import (
    FULL,
    KEPT_LETTERS,
    PLAIN,
    START,
    STEM_LETTERS,
    ReadingState,
    flush,
    read,
    word_id,
)
from pivotmark.wrapping import GOLDEN, add, times, to_int64

_WINDOW = 1 << 12  # bytes at a time
# An edge holds its place in the window, and above that a count of the odd bytes before it.
_ODD = 2 * _WINDOW
_GAP, _LETTER = 0, 1
_KINDS = np.array(
    [_ODD if c in fold.JOINING or not c.isascii() else c.isalpha() for c in map(chr, range(256))]
)


def read_each(data: Bytes, ends: Ints, ids: TokenIds) -> tuple[TokenIds, Ints]:
    """The ids of the texts that lie between `ends`, and their bounds."""
    bounds, room = np.zeros(len(ends), np.int64), np.empty(_WINDOW + KEPT_LETTERS + 4, np.int64)
    return ids[: _read_each(fold.folding(), START, data, ends, ids, bounds, room)], bounds


@interpretable_on("data", as_text)
@borrowing_kernel
def _read_each(
    table: fold.Folding,
    start: ReadingState,
    data: Bytes,
    ends: Ints,
    ids: TokenIds,
    bounds: Ints,
    room: Ints,
) -> int:
    hashes, edges, count = room[: KEPT_LETTERS + 1], room[KEPT_LETTERS + 1 :], to_int64(0)
    for row in range(1, len(ends)):
        reader = start
        for first in range(ends[row - 1], ends[row], _WINDOW):
            window = data[first : min(first + _WINDOW, ends[row])]
            found, index = _find_edges(window, edges), 0
            while index < found:
                at, end = edges[index] % _ODD, edges[index + 2] % _ODD
                reader, count = read(table, reader, window, at, end, ids, None, count, True)
                index += 2
                if reader.mode == PLAIN:  # after a gap, so no word is open
                    taken = _plain(table.symbols, window, edges, index, found, hashes, ids, count)
                    index, count = index + 2 * taken, count + taken
        bounds[row] = count = flush(reader, ids, None, count, True)
    return count


@portable
def _find_edges(window: Bytes, edges: Ints) -> int:
    """Where each run between gaps starts and ends. In another script the window is one run."""
    foreign = np.int32(0)
    for place in range(len(window)):
        foreign = np.int32(foreign + (window[place] >> 7))
    edges[0], found, odd, inside = 0, 1, 0, True
    for place in range(len(window) if 8 * foreign < len(window) else 0):
        kind = _KINDS[window[place]]
        edges[np.uint64(found)] = odd + place
        found += (kind != _GAP) != inside
        odd, inside = odd + (kind & _ODD), kind != _GAP
    edges[found] = edges[found + 1] = len(window)
    return found


@portable
def _plain(
    symbols: np.ndarray,
    window: Bytes,
    edges: Ints,
    first: int,
    found: int,
    hashes: Ints,
    ids: TokenIds,
    count: int,
) -> int:
    """Write the ids of the plain words from edge `first` on, and say how many there were."""
    index = first
    while index + 2 < found:  # the last run may go on in the next window
        edge = edges[np.uint64(index)]
        start, size = edge & _ODD - 1, edges[np.uint64(index + 1)] - edge
        if size >= _ODD or start + KEPT_LETTERS > len(window):
            break
        hashed = to_int64(0)
        for letter in range(KEPT_LETTERS):
            symbol = to_int64(symbols[window[np.uint64(start + letter)]])
            hashes[letter + 1] = hashed = times(add(hashed, symbol), GOLDEN)
        stem, size = hashes[np.uint64(min(size, STEM_LETTERS))], min(size, KEPT_LETTERS)
        flags = FULL * (size >= STEM_LETTERS) | size
        ids[np.uint64(count)] = word_id(stem, hashes[np.uint64(size)], flags)
        index, count = index + 2, count + 1
    return (index - first) >> 1
