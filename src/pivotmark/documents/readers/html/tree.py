"""A page as a tree, within limits.

The tree is built from the parser's events. Parsers that build their own take quadratic time on
deep nesting, and cannot be stopped partway.
"""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, TreeBuilder

from lxml import etree

from pivotmark.errors import PivotmarkError

MAX_TAGS = 2_000_000  # with their attributes
MAX_DEPTH = 512


def parse(markup: str) -> tuple[Element, int]:
    """The root, and how deep the page nests."""
    if markup.count("<") + markup.count('="') > MAX_TAGS:
        raise PivotmarkError(f"the page has more than {MAX_TAGS:,} tags; save its text instead")
    builder = _Builder()
    parser = etree.HTMLParser(target=builder, huge_tree=True)
    for start in range(0, len(markup) + 1, 1 << 16):  # in pieces, so that a refusal stops it
        parser.feed(markup[start : start + (1 << 16)])
    return parser.close(), builder.deepest


class _Builder:
    """lxml calls `start`, `data`, `end` and `close`."""

    def __init__(self) -> None:
        self._tree = TreeBuilder()
        self._tree.start("page", {})  # text after </html> opens a second root
        self.data = self._tree.data
        self._depth = self.deepest = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth += 1
        self.deepest = max(self.deepest, self._depth)
        if self._depth > MAX_DEPTH:
            raise PivotmarkError(
                f"the page nests over {MAX_DEPTH} tags deep; save its text instead"
            )
        self._tree.start(tag, dict(attributes))

    def end(self, tag: str) -> None:
        self._depth -= 1
        self._tree.end(tag)

    def close(self) -> Element:
        self._tree.end("page")
        page = self._tree.close()
        return page[0] if len(page) == 1 and not (page[0].tail or "").strip() else page
