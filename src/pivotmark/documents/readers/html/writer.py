"""A page's elements and text, written out as Markdown."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from pivotmark.documents.readers.markdown import Run, inline, table_row

_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_VERBATIM = ("pre", "textarea")
_LISTS, _CELLS = ("ul", "ol"), ("td", "th")
_LINE, _PARAGRAPH = 1, 2  # line ends around a block
_GAPS = dict.fromkeys(("li", "tr", *_CELLS), _LINE) | dict.fromkeys(
    (
        *("p", "div", "pre", "blockquote", "section", "article", "main", "aside", "header", "nav"),
        *("footer", "figure", "figcaption", "dl", "dt", "dd", "address", "details", "summary"),
        *("form", "hr", "table", "caption", "center", "textarea", "text", *_LISTS, *_HEADINGS),
    ),
    _PARAGRAPH,
)
_SPACES = re.compile(r"[ \t\r\f]{2,}|[\t\r\f]")
_BREAK = re.compile(r" ?\n[ \n]*")
_BR = "\0"  # stands for <br> until the source's own white space is collapsed
_AT_BR = re.compile(f"[ \n]?{_BR}[ \n]?")


@dataclass(slots=True)
class _Open:
    """An element that has begun, with what it inherits."""

    tag: str = ""
    verbatim: bool = False
    lists: int = 0
    first_block: int = 0
    count: int = 0  # a list's latest number, or a row's cells
    header: bool = False  # a row of <th>

    @property
    def gap(self) -> int:
        nested = self.tag in _LISTS and self.lists > 1
        return _LINE if nested else _GAPS.get(self.tag, 0)


class BlockBuilder:
    def __init__(self) -> None:
        self._open = [_Open()]
        self._blocks: list[tuple[int, str]] = []  # each with the line ends before it
        self._runs: list[Run] = []
        self._prefix = ""  # a list marker, heading mark or code fence that waits for its text
        self._gap = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        parent = self._open[-1]
        this = _Open(tag, parent.verbatim or tag in _VERBATIM, parent.lists + (tag in _LISTS))
        if tag == "br":
            self.data(("\n" if parent.verbatim else _BR, ""))
        elif tag == "code" and parent.tag == "pre":
            language = re.search(r"language-(\S+)", attributes.get("class", ""))
            self._prefix = f"```{language[1] if language else ''}\n"
        elif this.gap and not parent.verbatim:
            self._end_block(this.gap)
            this.first_block = len(self._blocks)
            self._begin(this, parent, attributes.get("start", ""))
        self._open.append(this)

    def _begin(self, this: _Open, parent: _Open, start: str) -> None:
        if this.tag == "ol" and start.isdecimal() and len(start) < 10:
            this.count = int(start) - 1
        elif this.tag == "li":
            parent.count += 1
            marker = f"{parent.count}. " if parent.tag == "ol" else "- "
            self._prefix = "   " * min(this.lists - 1, 8) + marker
        elif this.tag in _CELLS:
            parent.count, parent.header = parent.count + 1, this.tag == "th"
        elif this.tag in _HEADINGS:
            self._prefix = _HEADINGS[this.tag]

    def data(self, run: Run) -> None:
        self._runs.append((run[0], "") if self._open[-1].verbatim else run)

    def insert(self, text: str) -> None:
        """The text of a picture or a frame, as paragraphs of its own."""
        if text:
            self._end_block(_PARAGRAPH)
            self._write(text)
            self._gap = _PARAGRAPH

    def end(self) -> None:
        this = self._open.pop()
        if not this.gap or self._open[-1].verbatim:
            return
        if this.verbatim:
            self._write(inline(self._runs).strip("\n") + "\n```" * self._prefix.startswith("```"))
        self._end_block(this.gap)
        self._prefix = ""
        if this.tag in _CELLS and len(self._blocks) == this.first_block:
            self._blocks.append((_LINE, ""))
        elif this.tag == "tr" and len(self._blocks) - this.first_block == this.count > 1:
            cells = [text for _, text in self._blocks[this.first_block :]]
            if not any(cell.startswith("|") for cell in cells):  # else it lays out a page
                gap = self._blocks[this.first_block][0]
                self._blocks[this.first_block :] = [(gap, table_row(cells, header=this.header))]
                self._gap = _LINE

    def close(self) -> str:
        self._end_block(0)
        return "".join("\n" * gap + text for gap, text in self._blocks if text).lstrip("\n")

    def _end_block(self, gap: int) -> None:
        # A line end in the source stays: renderers keep the model's, and repair undoes others.
        if self._runs:
            text = _SPACES.sub(" ", inline(self._runs))
            text = _BREAK.sub("\n", text) if "\n" in text else text
            self._write((_AT_BR.sub("\n", text) if _BR in text else text).strip(" \n"))
        self._gap = max(self._gap, gap)

    def _write(self, text: str) -> None:
        self._runs.clear()
        if text and not text.isspace():
            self._blocks.append((self._gap, self._prefix + text))
            self._prefix, self._gap = "", 0
