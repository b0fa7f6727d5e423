"""The paragraphs, lists and tables of a word processor, joined into Markdown."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from pivotmark.documents.readers.markdown import GAP, Run, inline, table_row
from pivotmark.errors import PivotmarkError

MAX_PIECES = 400_000  # of text, each with a format of its own; a long book has a tenth of that
_SHORT_ITEM = 100  # characters; models part longer list items with a blank line


class TextBlock(NamedTuple):
    text: str  # none in an empty paragraph
    in_list: bool = False


def require_few(pieces: int) -> None:
    if pieces > MAX_PIECES:
        raise PivotmarkError(f"the file has more than {MAX_PIECES:,} pieces of text; split it")


def heading(level: int) -> str:
    return "#" * min(max(level, 1), 6) + " "


def item(depth: int, number: int | None) -> str:
    return "   " * min(depth, 8) + ("- " if number is None else f"{number}. ")


def paragraph(runs: list[Run], marker: str = "") -> list[TextBlock]:
    """One block, opened by a `heading` or an `item`; none if all of its text is hidden."""
    is_heading = marker.startswith("#")  # whose bold type is no mark of its own
    text = inline([(piece, "") for piece, _ in runs] if is_heading else runs)
    if text.strip():
        return [TextBlock(marker + text, bool(marker) and not is_heading)]
    return [] if any(piece in ("", GAP) for piece, _ in runs) else [TextBlock("")]


def apart(text: str) -> list[TextBlock]:
    """The text of a picture or an embedded file."""
    return [TextBlock(text.strip())] if text.strip() else []


def table(rows: list[list[str]]) -> Iterator[TextBlock]:
    if any(len(cells) == 1 or any("\n" in cell for cell in cells) for cells in rows):
        yield from (
            TextBlock(cell) for cells in rows for cell in cells if cell
        )  # a form or a frame
    elif any(map(any, rows)):
        yield TextBlock("\n".join(table_row(row, header=row is rows[0]) for row in rows))


def joined(each: Iterable[TextBlock]) -> str:
    """A blank line between paragraphs, unless empty paragraphs already stand for blank lines."""
    blocks = list(each)
    filled = [number for number, block in enumerate(blocks) if block.text]
    if not filled:
        return ""
    gaps = [after - before for before, after in pairwise(filled)]
    spaced_by_hand = 5 * sum(gap > 1 for gap in gaps) >= len(gaps)
    parts = [blocks[filled[0]].text]
    for number, gap in zip(filled[1:], gaps, strict=True):
        above, block = blocks[number - 1], blocks[number]
        tight = spaced_by_hand or (
            above.in_list and block.in_list and len(above.text) < _SHORT_ITEM
        )
        parts += ["\n" if gap == 1 and tight else "\n\n", block.text]
    return "".join(parts)
