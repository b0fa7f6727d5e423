"""What Word shows but does not store as text: lists, headings, emphasis, and what is hidden."""

import re
from typing import Any

from lxml.etree import _Element as Element

from pivotmark.documents.readers.blocks import heading, item
from pivotmark.documents.readers.look import WHITE, Appearance, hex_colour
from pivotmark.documents.readers.markup import attribute, find, inherited, name_of, whole_number

_LEVELS = 9
_SWITCHES = {"b": "bold", "i": "italic", "vanish": "removed"}
_HIGHLIGHTS = {"white": WHITE, "black": (0, 0, 0)}
_NARROWEST = 10  # per cent of the usual width of letters

Changes = dict[str, Any]  # to the fields of an Appearance


def shaded(look: Appearance, shading: Element | None) -> Appearance:
    return look._replace(**_shading(shading))


def _shading(shading: Element | None) -> Changes:
    pattern = attribute(shading) or "clear"
    if pattern not in ("clear", "nil"):
        return {"paper": hex_colour(attribute(shading, "color")) if pattern == "solid" else None}
    fill = hex_colour(attribute(shading, "fill"))
    return {"paper": fill} if fill else {}


def _changes(properties: Element | None) -> Changes:
    changes: Changes = {}
    for element in () if properties is None else properties:
        name, value = name_of(element), attribute(element)
        if name in _SWITCHES:
            changes[_SWITCHES[name]] = value not in ("0", "false", "off")
        elif name == "color":
            changes["ink"] = hex_colour(value)
        elif name == "sz":
            changes["size"] = whole_number(value, 24) / 2
        elif name == "shd":
            changes = _shading(element) | changes  # a highlight lies over it
        elif name == "highlight" and value != "none":
            changes["paper"] = _HIGHLIGHTS.get(value or "")
        elif name == "w":
            changes["clear"] = 0 < whole_number(value, 100) < _NARROWEST
        elif name == "textFill" and find(element, "noFill") is not None:
            changes["clear"] = find(properties, "textOutline/solidFill") is None
    return changes


class Styles:
    """A document's styles and lists. It counts items: ask about each paragraph once, in order."""

    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {attribute(style, "styleId"): style for style in styles.iterfind("{*}style")}
        self._usual = next(
            (
                name
                for name, style in self._styles.items()
                if attribute(style, "type") == "paragraph"
                and attribute(style, "default") in ("1", "true")
            ),
            None,
        )
        self._defaults = _changes(find(styles, "docDefaults/rPrDefault/rPr"))
        self._known: dict[str | None, tuple[Changes, str, str | None, bool]] = {}
        self._definitions = {
            attribute(definition, "abstractNumId"): [
                (attribute(find(level, "numFmt")), whole_number(attribute(find(level, "start")), 1))
                for level in definition.iterfind("{*}lvl")
            ]
            for definition in numbering.iterfind("{*}abstractNum")
        }
        self._lists = {attribute(each, "numId"): each for each in numbering.iterfind("{*}num")}
        self._counts: dict[str | None, list[int]] = {}  # lists of one definition count on
        self._begun: set[str | None] = set()

    def _style(self, name: str | None) -> tuple[Changes, str, str | None, bool]:
        """Its look, heading mark and list, and whether it shades, with what it inherits."""
        if name not in self._known:
            changes: Changes = {}
            own, list_id, shades = self._styles.get(name or ""), None, False
            level = re.fullmatch(r"(?i)heading ([1-6])", attribute(find(own, "name")) or "")
            for style in inherited(own, self._based_on):
                changes = _shading(find(style, "pPr/shd")) | _changes(find(style, "rPr")) | changes
                list_id = list_id or attribute(find(style, "pPr/numPr/numId"))
                shades = shades or any(map(_shading, style.iter("{*}shd")))
            self._known[name] = changes, heading(int(level[1])) if level else "", list_id, shades
        return self._known[name]

    def _based_on(self, style: Element) -> Element | None:
        return self._styles.get(attribute(find(style, "basedOn")) or "")

    def table(self, properties: Element | None, around: Appearance) -> Appearance:
        shades = self._style(attribute(find(properties, "tblStyle")))[3]
        return shaded(around._replace(paper=None) if shades else around, find(properties, "shd"))

    def run(self, properties: Element | None, around: Appearance) -> Appearance:
        if properties is None:
            return around
        styled = self._style(attribute(find(properties, "rStyle")))[0]
        return around._replace(**styled | _changes(properties))

    def paragraph(self, properties: Element | None, around: Appearance) -> tuple[str, Appearance]:
        """The Markdown that opens the paragraph, and the look of its text."""
        name = attribute(find(properties, "pStyle")) or self._usual
        styled, marker, list_id, _ = self._style(name)
        # The emphasis of a whole style, as in a quotation, was not the writer's.
        changes = self._defaults | styled | _shading(find(properties, "shd"))
        changes |= {"bold": False, "italic": False}
        return marker or self._item(find(properties, "numPr"), list_id), around._replace(**changes)

    def _item(self, numbering: Element | None, styled_list: str | None) -> str:
        list_id = attribute(find(numbering, "numId")) or styled_list
        if list_id not in self._lists:
            return ""
        definition = attribute(find(self._lists[list_id], "abstractNumId"))
        levels = self._definitions.get(definition, [])[:_LEVELS]
        level = whole_number(attribute(find(numbering, "ilvl")), 0)
        if not 0 <= level < len(levels) or levels[level][0] == "none":
            return ""
        kind, start = levels[level]
        counts = self._counts.setdefault(definition, [0] * _LEVELS)
        restart = attribute(find(self._lists[list_id], "lvlOverride/startOverride"))
        if restart and list_id not in self._begun:
            counts[level] = whole_number(restart, start) - start
        self._begun.add(list_id)
        counts[level:] = [counts[level] + 1] + [0] * (_LEVELS - level - 1)
        return item(level, None if kind == "bullet" else start + counts[level] - 1)
