"""OpenDocument's styles: emphasis, the numbering of lists, and what is hidden."""

import re
from typing import Any

from lxml.etree import _Element as Element

from pivotmark.documents.readers.look import WHITE, Appearance, hex_colour
from pivotmark.documents.readers.markup import attribute, find, inherited, name_of, whole_number

_FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text", "a": "text"}
_SIZE = re.compile(r"(\d{1,4}(?:\.\d+)?)(pt|%)")
_BOLD = ("bold", "600", "700", "800", "900")


class Styles:
    def __init__(self, *roots: Element | None) -> None:
        self._styles: dict[tuple[str | None, str | None], Element] = {}
        self._lists: dict[str | None, Element] = {}
        self._known: dict[tuple[str, str], dict[str, str]] = {}
        self.paper = WHITE
        for root in (root for root in roots if root is not None):
            for style in root.iter("{*}style"):
                self._styles[attribute(style, "family"), attribute(style, "name")] = style
            self._lists |= {attribute(each, "name"): each for each in root.iter("{*}list-style")}
            for page in root.iter("{*}page-layout-properties"):
                self.paper = hex_colour(attribute(page, "background-color")) or self.paper

    def first_number(self, list_style: str, depth: int) -> int | None:
        """None for a list of bullets."""
        levels = self._lists.get(list_style)
        level = levels[depth] if levels is not None and depth < len(levels) else None
        if level is None or name_of(level) != "list-level-style-number":
            return None
        return whole_number(attribute(level, "start-value"), 1)

    def look(self, element: Element, around: Appearance) -> Appearance:
        name = name_of(element)
        if name == "section" and attribute(element, "display") == "none":
            return around._replace(removed=True)
        if name == "hidden-text" and attribute(element, "is-hidden") != "false":
            return around._replace(removed=True)
        if name in ("frame", "custom-shape", "rect"):
            return around._replace(paper=None)
        style = attribute(element, "style-name")
        settings = self._settings(_FAMILIES.get(name, name), style) if style else None
        return around._replace(**_changes(settings, around, name == "span")) if settings else around

    def _settings(self, family: str, name: str) -> dict[str, str]:
        """A style's settings, with those that it inherits."""
        if (family, name) not in self._known:
            settings: dict[str, str] = {}
            for style in inherited(self._styles.get((family, name)), self._based_on):
                own = {
                    key.rpartition("}")[2]: value for group in style for key, value in group.items()
                }
                if attribute(find(style, "graphic-properties"), "fill") not in (None, "none"):
                    own["background-color"] = own.get("fill-color", "a pattern")
                settings = own | settings
            self._known[family, name] = settings
        return self._known[family, name]

    def _based_on(self, style: Element) -> Element | None:
        return self._styles.get((attribute(style, "family"), attribute(style, "parent-style-name")))


def _changes(settings: dict[str, str], around: Appearance, emphasises: bool) -> dict[str, Any]:
    """The emphasis of a whole paragraph's style, as in a quotation, was not the writer's."""
    changes: dict[str, Any] = {}
    if settings.get("display") == "none":
        changes["removed"] = True
    if settings.get("use-window-font-color") == "true":
        changes["ink"] = None
    elif "color" in settings:
        changes["ink"] = hex_colour(settings["color"])
    if settings.get("background-color", "transparent") != "transparent":
        changes["paper"] = hex_colour(settings["background-color"])
    if settings.get("opacity") == "0%":
        changes["clear"] = True
    if size := _SIZE.fullmatch(settings.get("font-size", "")):
        changes["size"] = float(size[1]) * (around.size / 100 if size[2] == "%" else 1)
    if emphasises and "font-weight" in settings:
        changes["bold"] = settings["font-weight"] in _BOLD
    if emphasises and "font-style" in settings:
        changes["italic"] = settings["font-style"] != "normal"
    return changes
