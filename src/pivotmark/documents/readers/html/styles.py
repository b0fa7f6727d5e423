"""Which of a page's style rules hold for each element."""

import re
import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from math import comb
from typing import Any
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

from pivotmark.documents.readers.html.properties import Declaration, declarations, restyled
from pivotmark.documents.readers.look import WHITE, Appearance
from pivotmark.errors import PivotmarkError

MAX_SECONDS = 20  # of processor time; some selectors take time that no count of tags bounds
MAX_STYLE_CHARACTERS = 5_000_000
_MOST_TRIALS = 100_000  # of one selector on one element
_MARKS = {"strong": "bold", "b": "bold", "em": "italic", "i": "italic", "code": "code"}
_OLD_ATTRIBUTES = {"bgcolor": "background-color", "color": "color", "text": "color"}
_NOT_A_WIDE_SCREEN = re.compile(r"print|speech|max-|prefers-|forced-|\bnot\b|<")
_ANY_ANCESTOR = re.compile(r"(?<=[^\s>+~,])\s+(?=[^\s>+~,])")
_ANY_RELATIVE = re.compile(r"~[^=]|:has\(|\sof\s")


class _Wrapped(cssselect2.ElementWrapper):
    """cssselect2 keeps a tuple of earlier siblings for each element. Here they share one list."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._siblings: list[_Wrapped] = self.previous._siblings if self.previous else []
        self._siblings.append(self)

    @property
    def previous_siblings(self) -> Iterator["_Wrapped"]:
        return islice(self._siblings, self.index)


class Styles:
    def __init__(self, root: Element, depth: int, linked: Callable[[str], bytes | None]) -> None:
        self._deadline = time.thread_time() + MAX_SECONDS
        sheets = [
            sheet.text or "" if sheet.tag == "style" else _sheet(linked(sheet.get("href", "")))
            for sheet in root.iter()
            if sheet.tag == "style" or (sheet.tag == "link" and sheet.get("rel") == "stylesheet")
            if not _NOT_A_WIDE_SCREEN.search(sheet.get("media", ""))
        ]
        if sum(len(sheet or "") for sheet in sheets) > MAX_STYLE_CHARACTERS:
            raise _too_intricate()
        # A style sheet that did not come with the page may make it dark.
        self.page = Appearance(paper=None if None in sheets else WHITE)
        rules = [rule for sheet in sheets if sheet for rule in _sheet_rules(sheet, depth)]
        self._matched = self._match(root, rules) if rules else {}
        self._inline = lru_cache(1024)(declarations)

    def _match(
        self, root: Element, rules: list[tuple[Any, Any]]
    ) -> dict[Element, list[Declaration]]:
        matcher, matched = cssselect2.Matcher(), {}
        for selector, declared in rules:
            matcher.add_selector(selector, declared)
        for element in _Wrapped.from_html_root(root).iter_subtree():
            if found := matcher.match(element):  # the weakest comes first
                matched[element.etree_element] = [each for rule in found for each in rule[3]]
            if time.thread_time() > self._deadline:
                raise _too_intricate()
        return matched

    def look(self, element: Element, around: Appearance) -> Appearance:
        if around.removed:
            return around
        if element.tag in _MARKS:
            changes: dict[str, Any] = {_MARKS[element.tag]: True}
            around = around._replace(**changes)
        declared = self._matched.get(element, [])
        if element.attrib:
            old = [f"{_OLD_ATTRIBUTES[k]}:{v}" for k, v in element.items() if k in _OLD_ATTRIBUTES]
            old += ["background-image:url(a)"] * ("background" in element.attrib)
            old += ["display:none"] * ("hidden" in element.attrib)
            declared = [
                *self._inline(";".join(old)),
                *declared,
                *self._inline(element.get("style", "")),
            ]
        return restyled(around, declared) if declared else around


def _too_intricate() -> PivotmarkError:
    return PivotmarkError("the page's styles are too intricate; print it to PDF, or save its text")


def _sheet(data: bytes | None) -> str | None:
    return None if data is None else data.decode(errors="replace")


@lru_cache(8)  # the chapters of a book share their sheets
def _sheet_rules(sheet: str, depth: int) -> list[tuple[Any, list[Declaration]]]:
    return list(_rules(sheet, depth))


def _rules(sheet: Any, depth: int) -> Iterator[tuple[Any, list[Declaration]]]:
    for rule in tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True):
        if rule.type == "at-rule" and rule.lower_at_keyword in ("media", "layer", "supports"):
            if rule.content and not _NOT_A_WIDE_SCREEN.search(tinycss2.serialize(rule.prelude)):
                yield from _rules(rule.content, depth)
        elif rule.type == "qualified-rule" and (declared := declarations(rule.content)):
            for selector in _selectors(tinycss2.serialize(rule.prelude), depth):
                yield selector, declared


def _selectors(text: str, depth: int) -> list[Any]:
    """None of them, if one could take minutes to try on a single element."""
    for each in text.split(","):
        steps = min(len(_ANY_ANCESTOR.findall(each)), depth // 2)
        if comb(depth, steps) > _MOST_TRIALS or len(_ANY_RELATIVE.findall(each)) > 1:
            return []
    try:
        return [each for each in cssselect2.compile_selector_list(text) if not each.pseudo_element]
    except (cssselect2.SelectorError, NotImplementedError):
        return []
