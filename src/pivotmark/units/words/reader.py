"""From UTF-8 to the ids of words, in one pass that can stop at any byte (docs/formats.md).

The verifier, streams and the sampler all read with `read`, so they agree on every word.
"""

from typing import Any, NamedTuple

import numpy as np

from pivotmark.arrays import Bytes, TokenIds
from pivotmark.jit import portable
from pivotmark.units.words import fold
from pivotmark.wrapping import GOLDEN, add, times, to_int64

# An id holds a hash of the word's stem, a hash of its first letters, FULL and a count of letters.
STEM_SHIFT, FULL, LETTERS = 16, 8, 7
# The most ids that a byte yields (U+FDFA is four words), and that earlier bytes can still yield.
IDS_PER_BYTE, IDS_HELD_BACK = 3, 12

STEM_LETTERS, KEPT_LETTERS, _HAN_LETTERS = 3, 6, 2
_FIRST_NOT_LATIN = 0x370
PLAIN, _AFTER_HYPHEN, _AFTER_BRACKET, _IN_LINK = range(4)


class Word(NamedTuple):
    """The letters of a word that may still go on."""

    letters: int = 0
    hashed: int = 0
    initial: int = 0  # the hash after one letter
    stem: int = 0  # and after up to three
    highest: int = 0
    start: int = 0


class ReadingState(NamedTuple):
    """Where `read` stopped."""

    word: Word = Word()
    mode: int = PLAIN
    soft_hyphen: bool = False
    code: int = 0  # of a character that lacks `missing` more bytes
    missing: int = 0
    characters: int = 0  # counted only while places are asked for


START = ReadingState()


@portable
def _is_han(letter: int) -> bool:
    return 0x3400 <= letter < 0xA000 or letter >= 0x20000


@portable
def _is_unspaced(letter: int) -> bool:
    """Thai, Lao, Burmese, Khmer, kana, Han and Yi: no space shows where their words end."""
    return letter >= 0xE00 and (
        letter < 0xF00
        or 0x1000 <= letter < 0x10A0
        or 0x1780 <= letter < 0x1800
        or 0x3000 <= letter < 0xA4D0
        or letter >= 0x20000
    )


@portable
def word_id(stem: int, hashed: int, flags: int) -> int:
    return (stem >> 32 & 0xFFFF0000) | (hashed >> 48 & 0xFFF0) | flags


@portable
def _single_id(letter: int) -> int:
    if _is_han(letter):
        # Many tokenizers write Han in parts, and the first two bytes hold most of the choice.
        return word_id(times(letter & ~63, GOLDEN), times(letter, GOLDEN), FULL | _HAN_LETTERS)
    return word_id(times(letter, GOLDEN), times(letter, GOLDEN), 1)


@portable
def _put(ids: TokenIds, places: Any, count: int, value: int, start: int, end: int) -> int:
    ids[np.uint64(count)] = value
    if places is not None:
        places[count, 0], places[count, 1] = start, end
    return count + 1


@portable
def _close(word: Word, end: int, ids: TokenIds, places: Any, count: int, initials: bool) -> int:
    stem, full = word.stem, word.letters >= STEM_LETTERS
    # In other alphabets a word's first token is often shorter than its stem.
    if word.highest >= _FIRST_NOT_LATIN:
        if not full:
            stem = word.initial
        elif initials:
            count = _put(ids, places, count, word_id(word.initial, 0, 0), word.start, end)
    value = word_id(stem, word.hashed, FULL * full | word.letters)
    return _put(ids, places, count, value, word.start, end)


@portable
def _extended(word: Word, letter: int, place: int) -> Word:
    if word.letters == KEPT_LETTERS:
        return word
    hashed, first = times(add(word.hashed, letter), GOLDEN), word.letters == 0
    return Word(
        word.letters + 1,
        hashed,
        hashed if first else word.initial,
        hashed if word.letters < STEM_LETTERS else word.stem,
        max(word.highest, letter),
        place if first else word.start,
    )


@portable
def _decoded(byte: int, code: int, missing: int) -> tuple[int, int]:
    """The character so far, and the bytes that it lacks. A stray byte is U+FFFD."""
    if byte >= 0xC0:
        missing = 1 + (byte >= 0xE0) + (byte >= 0xF0)
        return byte & (0x3F >> missing), missing
    return (code << 6 | byte & 0x3F, missing - 1) if missing else (0xFFFD, 0)


@portable
def read(
    folding: fold.Folding,
    reader: ReadingState,
    data: Bytes,
    at: int,
    end: int,
    ids: TokenIds,
    places: Any,
    count: int,
    initials: bool,
) -> tuple[ReadingState, int]:
    """Write the ids of the words that `data[at:end]` finishes from `ids[count]` on.

    `places`, unless None, gets each one's first character and the one after it. `initials` asks
    for the extra id that stands before a word in another alphabet than the Latin.
    """
    word, mode, soft_hyphen, code, missing, characters = reader
    symbols, runs = folding
    run = 0
    while run or at < end:
        if run:
            symbol = to_int64(runs[run])
            run = run + 1 if runs[run + 1] != fold.NOTHING else 0
        else:
            byte = to_int64(data[np.uint64(at)])
            at += 1
            code, missing = (byte, 0) if byte < 0x80 else _decoded(byte, code, missing)
            if missing:
                continue
            if places is not None:
                characters += 1
            symbol = to_int64(symbols[np.uint64(min(code, fold.LAST_CODE))])

        if symbol >= fold.FIRST_LETTER and mode != _IN_LINK:
            mode, soft_hyphen = PLAIN, False
            if not _is_unspaced(symbol):
                word = _extended(word, symbol, characters - 1)
                continue
            if word.letters:
                count = _close(word, characters - 1, ids, places, count, initials)
                word = Word(0, 0, 0, 0, 0, 0)
            count = _put(ids, places, count, _single_id(symbol), characters - 1, characters)
        elif symbol <= fold.NOTHING:
            run = -symbol if symbol else run
        elif symbol == fold.SOFT_HYPHEN:
            soft_hyphen = True
        else:
            if soft_hyphen and symbol == fold.NEWLINE:
                symbol = to_int64(fold.HYPHEN)
            mode, soft_hyphen = _mode_after(mode, symbol), False
            if word.letters and mode != _AFTER_HYPHEN:
                count = _close(word, characters - 1, ids, places, count, initials)
                word = Word(0, 0, 0, 0, 0, 0)
    return ReadingState(word, mode, soft_hyphen, code, missing, characters), count


@portable
def _mode_after(mode: int, symbol: int) -> int:
    """A word goes on after one hyphen and any white space; a link's target is not read."""
    blank = symbol == fold.SPACE or symbol == fold.NEWLINE
    if mode == _IN_LINK:
        return PLAIN if blank or symbol == fold.CLOSING else _IN_LINK
    if blank:
        return _AFTER_HYPHEN if mode == _AFTER_HYPHEN else PLAIN
    if symbol == fold.HYPHEN:
        return _AFTER_HYPHEN if mode == PLAIN else PLAIN
    if symbol == fold.OPENING and mode == _AFTER_BRACKET:
        return _IN_LINK
    return _AFTER_BRACKET if symbol == fold.BRACKET else PLAIN


@portable
def flush(reader: ReadingState, ids: TokenIds, places: Any, count: int, initials: bool) -> int:
    """Add what the text would yield if it ended here, with a Han character's known stem."""
    end = reader.characters
    if reader.word.letters:
        count = _close(reader.word, end, ids, places, count, initials)
    if reader.missing == 1 and _is_han(reader.code << 6) and reader.mode != _IN_LINK:
        count = _put(ids, places, count, _single_id(reader.code << 6), end, end)
    return count
