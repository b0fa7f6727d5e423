"""The second pass of repair: lines and the spaces in them."""

import numpy as np

from pivotmark.jit import as_text, interpretable_on, kernel, portable
from pivotmark.units.repair.breaks import (
    AFTER_HYPHEN,
    CUT,
    KEPT,
    MAYBE_WRAP,
    ends_sentence,
    is_small,
    judge_breaks,
)
from pivotmark.units.repair.characters import EXTRA_SPACE, HYPHENATION, PARAGRAPH, WRAP
from pivotmark.units.repair.lines import (
    BLANK,
    CHINESE,
    DOUBLED,
    END,
    FIRST,
    IS_ITEM,
    KIND,
    LAST,
    OTHER,
    PROSE,
    START,
    describe_lines,
)
from pivotmark.units.repair.respell import BLOCK, DAMAGE, HYPHEN, NEWLINE, SPACE, UNSURE

_SOFT_HYPHEN = 0xAD
_CODE_INDENT, _ENDS_OF_CODE = 4, tuple(map(ord, ')]{};"'))
_TABLE_ROW = 40  # in a line this short, wide gaps may align columns
_LONG_LINE = 100  # a line this long that ends a sentence is a paragraph


@interpretable_on("text", as_text)
@kernel
def reflow(
    text: np.ndarray, source: np.ndarray, suspect: bool, made: np.ndarray, signs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rejoin wrapped lines, part paragraphs with a blank line, and leave single spaces.

    Takes and returns code points with their origins, and counts as `respell` does.
    """
    lines = describe_lines(text)
    breaks = judge_breaks(text, lines, suspect)
    wraps = hyphens = blanks = code = 0
    for row in range(len(lines)):
        wraps += breaks[row] != KEPT
        hyphens += breaks[row] == AFTER_HYPHEN
        blanks += lines[row, KIND] == BLANK and 0 < row < len(lines) - 1
        code += lines[row, KIND] == OTHER and text[lines[row, LAST] - 1] in _ENDS_OF_CODE
    # Without hyphenation, few lines end in a hyphen, and that hyphen belongs to its word.
    hyphenated = hyphens >= 2 and hyphens >= 0.07 * wraps
    has_code = 16 * code > len(lines) - blanks

    out = np.empty(len(text) + len(lines), np.uint32)
    origin = np.empty(len(text) + len(lines), np.int32)
    n, previous, in_item = 0, np.uint8(KEPT), False
    for row in range(len(lines)):
        start, first, last = lines[row, START], lines[row, FIRST], lines[row, LAST]
        end, kind = lines[row, END], lines[row, KIND]
        if start == len(text):
            break
        in_code = has_code and first - start >= _CODE_INDENT
        prose = kind >= PROSE
        sign = DAMAGE if prose and not in_code else UNSURE
        block = source[start] // BLOCK
        if previous == KEPT:
            in_item = lines[row, IS_ITEM] == 1
            if first > start and (kind == BLANK or (sign == DAMAGE and not in_item)):
                made[EXTRA_SPACE] += 1
                signs[block, sign] += last - first > _LONG_LINE
                start = first
        elif previous != CUT:
            start = first
        if breaks[row] == CUT:
            last = end

        if lines[row, DOUBLED]:
            for i in range(start, last):
                if i > first and _is_extra_space(text, i, prose):
                    made[EXTRA_SPACE] += 1
                    in_sentence = last - first > _TABLE_ROW and is_small(text[i + 1])
                    telling = in_sentence or _is_extra_space(text, i, False)
                    signs[source[i] // BLOCK, sign] += telling
                else:
                    out[n], origin[n] = text[i], source[i]
                    n += 1
        else:
            here, there = np.uint64(start), np.uint64(n)  # unsigned, so that the copy vectorises
            for step in range(np.uint64(last - start)):
                out[there + step], origin[there + step] = text[here + step], source[here + step]
            n += last - start
        if end == len(text):
            break

        previous = breaks[row]
        if previous == KEPT:
            made[EXTRA_SPACE] += last < end
            parted = not blanks and prose and _ends_paragraph(text, lines, row, in_item)
            if parted:
                made[PARAGRAPH] += 1
                # Other scripts take many more tokens a paragraph, so its end matters little.
                telling = last - first > _LONG_LINE and text[last - 3] < 128
                signs[block, sign if telling else UNSURE] += 1
            for _ in range(1 + parted):
                out[n], origin[n] = NEWLINE, source[end]
                n += 1
            continue
        signs[block, UNSURE if previous == MAYBE_WRAP else sign] += 1
        if text[last - 1] == _SOFT_HYPHEN or (previous == AFTER_HYPHEN and hyphenated):
            made[HYPHENATION] += 1
            n -= 1
            continue
        made[WRAP] += 1
        unspaced = previous == CUT or kind == CHINESE or _is_chinese(text[lines[row + 1, FIRST]])
        if not unspaced and (text[last - 1] != HYPHEN or text[last - 2] <= SPACE):
            out[n], origin[n] = SPACE, source[end]
            n += 1
    return out[:n], origin[:n]


@portable
def _is_chinese(c: int) -> bool:
    return 0x3000 < c < 0xA000


@portable
def _is_extra_space(text: np.ndarray, i: int, prose: bool) -> bool:
    """Outside prose, more than two spaces in a row align columns, and stay."""
    if text[i] != SPACE or text[i - 1] != SPACE or i + 1 == len(text):
        return False
    return prose or (text[i - 2] != SPACE and text[i + 1] != SPACE)


@portable
def _ends_paragraph(text: np.ndarray, lines: np.ndarray, row: int, in_item: bool) -> bool:
    if lines[row + 1, KIND] == BLANK or (in_item and lines[row + 1, IS_ITEM]):
        return False
    return ends_sentence(text, lines[row, LAST])
