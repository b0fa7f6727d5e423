"""Undo what was done to every line: margins, blank lines between, and spacing."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from pivotmark.units.repair.draft import Edit

_LINE = re.compile(".+")
_QUOTED = re.compile(r"[ \t]*(?:[A-Z]{0,4}>[ \t]*)+|[ \t]+")
# A comment sign, a bullet, the side of a box or a line number.
_LEFT_MARGIN = re.compile(r"(?:([^\w\s])\1{0,2}|\d{1,5}[.:|)]?(?=\s|$))[ \t]*")
_RIGHT_MARGIN = re.compile(r"[ \t]*([^\w\s.,:;!?，。])$")
_FEWEST_WITH_MARGIN = 4  # lines in a row
_BREAK = re.compile(r"\n+")
_BLANKS = re.compile(r"[ \t](?:[ \t]+|(?<=\t))")
_LETTER_GAP = re.compile(r"(?<=\S) (?=\S)")
_SPACED_OUT = re.compile(r"(?<!\S)(?:\S ){3,}")
_THREE_APART = re.compile(r" \S \S ")  # a part of it that is far quicker to look for


def quoting(text: str) -> Iterator[Edit]:
    """The `>` of quoted mail, and white space at either end of a line."""
    for line in _LINE.finditer(text):
        start, end = line.span()
        if found := _QUOTED.match(text, start, end):
            yield start, (start := found.end()), ""
        if start < end and text[end - 1] in " \t":
            yield line.start() + len(line[0].rstrip(" \t")), end, ""


def left_margins(text: str) -> Iterator[Edit]:
    return _margins(
        [(line, _LEFT_MARGIN.match(text, *line.span())) for line in _LINE.finditer(text)]
    )


def right_margins(text: str) -> Iterator[Edit]:
    return _margins([(line, _right_margin(line)) for line in _LINE.finditer(text)])


def _right_margin(line: re.Match[str]) -> re.Match[str] | None:
    start = line.start() + len(line[0][:-1].rstrip(" \t"))
    return _RIGHT_MARGIN.match(line.string, start, line.end())


def _margins(lines: list[tuple[re.Match[str], re.Match[str] | None]]) -> Iterator[Edit]:
    """What line after line has in common, unless those lines are the items of a list."""
    for symbol, group in groupby(lines, lambda pair: pair[1] and (pair[1][1] or "digits")):
        run = list(group)
        if symbol and len(run) >= _FEWEST_WITH_MARGIN:
            finished = sum(line[0].endswith((".", "。")) for line, _ in run)
            if 2 * finished < len(run) - 1 or len(run) == len(lines):
                yield from ((*margin.span(), "") for _, margin in run if margin)


def blank_lines(text: str) -> Iterator[Edit]:
    """Where lines stand apart even inside a sentence, close them up; wider gaps part paragraphs."""
    breaks = [found for found in _BREAK.finditer(text) if found.start()]
    unfinished = Counter(len(found[0]) for found in breaks if text[found.start() - 1].isalpha())
    spacing, count = max(unfinished.items(), key=lambda item: item[1], default=(1, 0))
    if count < 3 or 4 * count < len(breaks):
        spacing = 1
    for found in breaks:
        yield *found.span(), "\n" if len(found[0]) <= spacing else "\n\n"


def letter_spacing(text: str) -> Iterator[Edit]:
    """S p a c e d   o u t lines, in which wider gaps part the words."""
    for line in _LINE.finditer(text) if _THREE_APART.search(text) else ():
        if 2 * sum(map(len, _SPACED_OUT.findall(line[0]))) > len(line[0]):
            yield from ((*gap.span(), "") for gap in _LETTER_GAP.finditer(text, *line.span()))


def wide_spaces(text: str) -> Iterator[Edit]:
    return ((*found.span(), " ") for found in _BLANKS.finditer(text))
