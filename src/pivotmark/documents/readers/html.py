"""A web page's visible text, with the Markdown that a chat window would have rendered into it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pivotmark.documents.document import Document
from pivotmark.documents.readers.markdown import BOLD, CODE, ITALIC, Run, inline, table_row
from pivotmark.documents.readers.plain import decode
from pivotmark.documents.readers.source import Source
from pivotmark.errors import PivotmarkError

MAX_TAGS = 1_000_000
_DEEPEST = 200  # below this, elements give their plain text

_UNSEEN = ["head", "script", "style", "template", "noscript", "svg", "del", "button", "select"]
_MARKS = {"strong": BOLD, "b": BOLD, "em": ITALIC, "i": ITALIC, "code": CODE}
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_BLOCKS = {
    *("p", "div", "blockquote", "section", "article", "main", "aside", "header", "footer", "nav"),
    *("figure", "figcaption", "dl", "dt", "dd", "address", "details", "summary", "form", "hr"),
    *("table", "caption", "tr", "td", "th", "center", "li", *_HEADINGS),
}
_NESTED_BLOCK = "table, ul, ol, pre, p + p"
_SPACES = re.compile(r"[ \t\r\f]+")
_BREAK = re.compile(r" ?\n[ \n]*")
_LINE, _PARAGRAPH = 1, 2  # line ends between two blocks


def read(source: Source) -> Iterator[Document]:
    markup = decode(source.whole())
    if markup.count("<") > MAX_TAGS:
        raise PivotmarkError(f"the page has more than {MAX_TAGS:,} tags; save its text instead")
    page = LexborHTMLParser(markup)
    page.strip_tags(_UNSEEN, recursive=True)
    writer = _Writer()
    if page.body is not None:
        writer.children(page.body, _Place())
    yield Document(id=source.name, text=writer.finish())


@dataclass(frozen=True, slots=True)
class _Place:
    depth: int = 0
    marks: str = ""
    lists: int = 0  # how many lists are open


class _Writer:
    def __init__(self) -> None:
        self._parts: list[str] = []
        self._runs: list[Run] = []
        self._prefix = ""  # a list marker or heading mark that waits for its text
        self._gap = 0

    def finish(self) -> str:
        self._end_block(0)
        return "".join(self._parts)

    def children(self, parent: LexborNode, place: _Place) -> None:
        place = replace(place, depth=place.depth + 1)
        for node in parent.iter(include_text=True):
            if node.is_text_node or (node.is_element_node and place.depth > _DEEPEST):
                self._runs.append((node.text(), place.marks))
            elif node.is_element_node:
                self._element(node, node.tag or "", place)

    def _element(self, node: LexborNode, tag: str, place: _Place) -> None:
        if tag == "br":
            self._runs.append(("\n", ""))
        elif tag in _MARKS and _MARKS[tag] not in place.marks:
            self.children(node, replace(place, marks=place.marks + _MARKS[tag]))
        elif tag == "pre":
            self._whole_block(_preformatted(node), _PARAGRAPH)
        elif tag in ("ul", "ol"):
            self._list(node, place)
        elif tag == "tr" and node.css_first(_NESTED_BLOCK) is None:  # else it lays out a page
            cells = [cell for cell in node.iter() if cell.tag in ("td", "th")]
            header = bool(cells) and all(cell.tag == "th" for cell in cells)
            self._whole_block(table_row((cell.text() for cell in cells), header=header), _LINE)
        elif tag in _BLOCKS:
            self._end_block(_PARAGRAPH)
            self._prefix += _HEADINGS.get(tag, "")
            self.children(node, place)
            self._end_block(_PARAGRAPH)
            self._prefix = ""
        else:
            self.children(node, place)

    def _list(self, node: LexborNode, place: _Place) -> None:
        gap = _LINE if place.lists else _PARAGRAPH
        self._end_block(gap)
        start = node.attributes.get("start") or ""
        number = int(start) if start.isdecimal() and len(start) < 10 else 1
        inner = replace(place, depth=place.depth + 1, lists=place.lists + 1)
        for item in node.iter(include_text=True):
            if item.tag == "li":
                marker = f"{number}. " if node.tag == "ol" else "- "
                self._prefix, number = "   " * place.lists + marker, number + 1
            if item.is_text_node:
                self._runs.append((item.text(), place.marks))
            elif item.is_element_node:
                self.children(item, inner)
            self._end_block(_LINE)
            self._prefix = ""
        self._end_block(gap)

    def _end_block(self, gap: int) -> None:
        # A line end in the source stays: renderers keep the model's, and repair undoes others.
        text = _BREAK.sub("\n", _SPACES.sub(" ", inline(self._runs))).strip(" \n")
        self._runs.clear()
        self._write(text)
        self._gap = max(self._gap, gap)

    def _whole_block(self, text: str, gap: int) -> None:
        self._end_block(gap)
        self._write(text)
        self._gap = gap

    def _write(self, text: str) -> None:
        if text and not text.isspace():
            self._parts += ["\n" * self._gap if self._parts else "", self._prefix, text]
            self._prefix, self._gap = "", 0


def _preformatted(node: LexborNode) -> str:
    code = node.css_first("code")
    if code is None:
        return node.text()
    language = re.search(r"language-(\S+)", code.attributes.get("class") or "")
    return f"```{language[1] if language else ''}\n{node.text().rstrip()}\n```"
