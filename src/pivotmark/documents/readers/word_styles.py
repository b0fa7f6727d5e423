"""The Markdown for what Word shows but does not store as text: lists, headings and emphasis."""

import re

from lxml.etree import _Element as Element

from pivotmark.documents.readers.markdown import BOLD, ITALIC

_LEVELS = 9


def setting(element: Element, path: str, attribute: str = "val") -> str | None:
    """An attribute of the element at `path`, in either of Word's namespaces."""
    found = element if path == "." else element.find("{*}" + path.replace("/", "/{*}"))
    values = () if found is None else found.items()
    return next((value for name, value in values if name.endswith("}" + attribute)), None)


def _number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default


def _emphasis(element: Element) -> str:
    """The marks for a run's or a style's own bold and italic."""
    return "".join(
        mark
        for name, mark in (("b", BOLD), ("i", ITALIC))
        if element.find(f"{{*}}rPr/{{*}}{name}") is not None
        and setting(element, f"rPr/{name}") not in ("0", "false", "off")
    )


class Styles:
    """A document's styles and lists. It counts items: ask about each paragraph once, in order."""

    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {
            setting(style, ".", "styleId"): (
                setting(style, "name"),
                setting(style, "pPr/numPr/numId"),
            )
            for style in styles.iterfind("{*}style")
        }
        self._emphasis = {
            setting(style, ".", "styleId"): _emphasis(style)
            for style in styles.iterfind("{*}style")
        }
        definitions = {
            setting(definition, ".", "abstractNumId"): [
                (setting(level, "numFmt"), _number(setting(level, "start"), 1))
                for level in definition.iterfind("{*}lvl")
            ]
            for definition in numbering.iterfind("{*}abstractNum")
        }
        self._lists = {
            setting(entry, ".", "numId"): definitions.get(setting(entry, "abstractNumId"), [])
            for entry in numbering.iterfind("{*}num")
        }
        self._counts: dict[str | None, list[int]] = {}

    def marks(self, run: Element) -> str:
        """The Markdown that surrounds the run."""
        return _emphasis(run) or self._emphasis.get(setting(run, "rPr/rStyle") or "", "")

    def before(self, paragraph: Element) -> tuple[str, bool]:
        """The Markdown that opens the paragraph, and whether it is a list item."""
        name, styled_list = self._styles.get(setting(paragraph, "pPr/pStyle"), (None, None))
        if heading := re.fullmatch(r"(?i)heading ([1-6])", name or ""):
            return "#" * int(heading[1]) + " ", False
        list_id = setting(paragraph, "pPr/numPr/numId") or styled_list
        levels = self._lists.get(list_id, [])[:_LEVELS]
        level = _number(setting(paragraph, "pPr/numPr/ilvl"), 0)
        if level >= len(levels) or levels[level][0] == "none":
            return "", False
        counts = self._counts.setdefault(list_id, [0] * _LEVELS)
        counts[level:] = [counts[level] + 1] + [0] * (_LEVELS - level - 1)
        kind, start = levels[level]
        marker = "- " if kind == "bullet" else f"{start + counts[level] - 1}. "
        return "   " * level + marker, True
