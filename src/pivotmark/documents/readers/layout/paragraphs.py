"""Lines joined again where only the margin broke them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from pivotmark.documents.readers.layout.line import UNSPACED, Line, runs_right_to_left

_WRAP = ""
_PARAGRAPH_GAP = 1.2  # times the usual distance between lines
_NEIGHBOURS = 6  # lines on each side that show where the margin is
_HYPHENATED = 0.07  # of wrapped lines end in a hyphen, at least, where words are being divided
_ITEM = re.compile(r"([-*+•◦▪●‣\uf0a7\uf0b7]|#{1,6}|\d{1,2}[.)])\s|```|\|")
_SENTENCE_END = re.compile(r"[.!?:。！？：؟][\"'”’)»」）]?$")
_FIRST_WORD = re.compile(rf"{UNSPACED.pattern}.?|(?:(?!{UNSPACED.pattern})\S)*")
_DIVIDED = re.compile(r"([^\W\d_]{1,40})-$")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)?")


def page_texts(pages: list[list[Line]]) -> list[str]:
    """Each page's text, from its lines in reading order. A paragraph may run on to the next."""
    lines = [line for page in pages for line in page]
    steps = sorted(b.bottom - a.bottom for a, b in pairwise(lines) if a.is_above(b))
    usual = steps[len(steps) // 5] if steps else 0.0
    last_of_page = {id(page[-1]) for page in pages if page}
    ends = list(_ends(lines, usual, last_of_page))
    texts = _joined([line.text for line in lines], ends)
    return ["".join(next(texts) for _ in page) for page in pages]


def _ends(lines: list[Line], usual: float, last_of_page: set[int]) -> Iterator[str]:
    """What follows each line: a wrap, or one or two line ends."""
    start = 0
    for number, line in enumerate(lines):
        after = lines[number + 1] if number + 1 < len(lines) else None
        if after and _in_one_column(line, after) and id(line) not in last_of_page:
            continue
        yield from _column_ends(lines[start : number + 1], after, usual)
        start = number + 1


def _in_one_column(a: Line, b: Line) -> bool:
    return b.bottom > a.bottom and not (a.whole or b.whole)


def _column_ends(column: list[Line], after: Line | None, usual: float) -> Iterator[str]:
    leftward = runs_right_to_left("".join(line.text for line in column))
    reaches = [-line.left if leftward else line.right for line in column]
    steps = [b.bottom - a.bottom for a, b in pairwise(column)]
    followers = [*column[1:], after]
    rooms = [_margin(reaches, number) - reach for number, reach in enumerate(reaches)]
    full = [
        below is not None and _is_full(line, below, room)
        for line, below, room in zip(column, followers, rooms, strict=True)
    ]
    for number, (line, below) in enumerate(zip(column, followers, strict=True)):
        if below is None or line.whole or below.whole:
            yield "\n\n" if below else "\n"
            continue
        near = slice(max(number - _NEIGHBOURS, 0), number + _NEIGHBOURS)
        ended = _SENTENCE_END.search(line.text[-2:])
        step = steps[number] if number < len(steps) else None
        indent = line.right - below.right if leftward else below.left - line.left
        if ended and step and 0.8 * line.height < indent and not _ITEM.match(line.text):
            yield "\n" if _ITEM.match(below.text) else "\n\n"
            continue
        width = line.right - line.left
        # Mid-sentence, a line that is nearly full will do: the text may have been wrapped before.
        nearly_full = full[number] or rooms[number] < (1 if line.text[-1] == "-" else 0.35) * width
        runs_on = nearly_full and below.text[0].islower() and not ended
        close = step is None or step <= _PARAGRAPH_GAP * min(steps[near])
        # In verse and in lists the longest lines look full, but few of the others do.
        flowing = width > 25 * line.height or 2 * sum(full[near]) > len(full[near]) > 2
        if (runs_on or (full[number] and close and flowing)) and not _ITEM.match(below.text):
            yield _WRAP
            continue
        parted = ended if step is None else step > _PARAGRAPH_GAP * usual
        yield "\n\n" if parted else "\n"


def _margin(reaches: list[float], number: int) -> float:
    """How far the lines around reach. The longest may be a heading over several columns."""
    near = sorted(reaches[max(number - _NEIGHBOURS, 0) : number + _NEIGHBOURS + 1])
    return near[-2] if len(near) > _NEIGHBOURS else near[-1]


def _is_full(line: Line, below: Line, room: float) -> bool:
    """Whether the first word of the line below would not have fitted into the room left."""
    if not 0.75 < line.height / max(below.height, 1e-6) < 1.33:
        return False  # a heading
    word = _FIRST_WORD.match(below.text)
    letter = (below.right - below.left) / len(below.text)
    return room < 1.25 * letter * (len(word[0] if word else "") + 1)


def _joined(texts: list[str], ends: list[str]) -> Iterator[str]:
    divided = sum(end == _WRAP and text[-1] == "-" for text, end in zip(texts, ends, strict=True))
    hyphenated = divided >= max(2, _HYPHENATED * ends.count(_WRAP))
    words = set(_WORD.findall(" ".join(set(" ".join(texts).lower().split())))) if divided else ()
    for text, end, following in zip(texts, ends, [*texts[1:], ""], strict=False):
        if end != _WRAP:
            yield text + end
        elif text[-1] == "\xad":
            yield text[:-1]
        elif (head := _DIVIDED.search(text[-41:])) and (tail := _WORD.match(following)):
            # The document's other words tell "well-known" from "docu-ment" better than a rule.
            one, two = (head[1] + tail[0]).lower(), (head[0] + tail[0]).lower()
            drops = one in words or (hyphenated and following[0].islower())
            yield text[:-1] if drops and two not in words else text
        else:
            tight = UNSPACED.match(text[-1]) or UNSPACED.match(following)
            yield text if tight or (text[-1] in "-—/" and text[-2:-1].strip()) else text + " "
