"""Reading order.

Most files draw their lines in the order of reading, so lines drawn one below another stay
together as a block. Blocks are ordered by cutting the page along its empty strips, again and again
(the XY cut of Nagy and Seth, 1984).
"""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from pivotmark.documents.readers.layout.line import UNSPACED, Line, runs_right_to_left

_FARTHEST_LINE = 2.4  # line heights from one line of a block to the next; allows double spacing
_PROSE = 12  # characters in a line; a table's cells are mostly shorter
_DEEPEST = 24


class _Block(NamedTuple):
    drawn: int
    left: float
    top: float
    right: float
    bottom: float
    lines: list[Line]


def in_reading_order(pieces: list[Line]) -> list[Line]:
    """The lines of a page, from pieces in the order drawn. Pieces side by side become one line."""
    leftward = runs_right_to_left("".join(piece.text for piece in pieces))
    lines: list[Line] = []
    for block in _ordered(list(_blocks(pieces)), leftward, _DEEPEST):
        for piece in block.lines:
            if lines and lines[-1].is_level_with(piece):
                lines[-1] = _merged(lines[-1], piece)
            else:
                lines.append(piece)
    return lines


def _merged(first: Line, second: Line) -> Line:
    gap = max(second.left - first.right, first.left - second.right)
    unspaced = UNSPACED.match(first.text[-1]) and UNSPACED.match(second.text)
    space = "" if unspaced and gap < first.height else " "
    tall = max(first, second, key=lambda line: line.height)
    left, right = min(first.left, second.left), max(first.right, second.right)
    return Line(first.text + space + second.text, left, tall.top, right, tall.bottom)


def _blocks(pieces: list[Line]) -> Iterator[_Block]:
    cuts = [n for n, (a, b) in enumerate(pairwise(pieces), 1) if not _continues(a, b)]
    for start, end in pairwise([0, *cuts, len(pieces)] if pieces else []):
        _, lefts, tops, rights, bottoms, _ = zip(*pieces[start:end], strict=True)
        # Lines set close overlap a little, and must not close the strip between two blocks.
        margin = 0.2 * min(pieces[start].height, pieces[end - 1].height, 20)
        top, bottom = min(tops) + margin, max(bottoms) - margin
        yield _Block(start, min(lefts), top, max(rights), bottom, pieces[start:end])


def _continues(a: Line, b: Line) -> bool:
    near = b.bottom - a.bottom < _FARTHEST_LINE * min(a.height, b.height)
    return near and a.is_above(b) and not (a.whole or b.whole)


def _ordered(blocks: list[_Block], leftward: bool, depth: int) -> list[_Block]:
    if len(blocks) < 2 or not depth:
        return sorted(blocks)
    spans = [(-b.right, -b.left) if leftward else (b.left, b.right) for b in blocks]
    columns = _cut(blocks, spans, 0.0)
    rows = _cut(blocks, [(block.top, block.bottom) for block in blocks], 0.8)
    parts = columns if len(columns) > 1 and (len(rows) == 1 or _are_columns(columns)) else rows
    if len(parts) == 1:
        return sorted(blocks)
    return [block for part in parts for block in _ordered(part, leftward, depth - 1)]


def _cut(
    blocks: list[_Block], spans: list[tuple[float, float]], share: float
) -> list[list[_Block]]:
    """The blocks, parted at each empty strip that is at least this share of the widest."""
    ranked = sorted(zip(spans, blocks, strict=True))
    gaps, reach = [], ranked[0][0][1]
    for (start, end), _ in ranked[1:]:
        gaps.append(start - reach)
        reach = max(reach, end)
    least = max(share * max(gaps), 1e-6)
    parts = [[ranked[0][1]]]
    for gap, (_, block) in zip(gaps, ranked[1:], strict=True):
        if gap >= least:
            parts.append([])
        parts[-1].append(block)
    return parts


def _are_columns(parts: list[list[_Block]]) -> bool:
    """Whether strips side by side are read one after another, unlike the columns of a table."""
    if all(max(a).drawn < min(b).drawn for a, b in pairwise(parts)):
        return True
    # Drawn straight across the page, a line of each column in turn. The last may be short.
    return all(
        len(part) >= 3
        and median(len(block.lines) for block in part) == 1
        and median(len(block.lines[0].text) for block in part) >= _PROSE
        and not any(block.lines[0].whole for block in part)
        for part in parts[: max(2, len(parts) - 1)]
    )
