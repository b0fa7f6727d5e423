"""The parts of a Word or PowerPoint file, and the pictures and objects that they link to."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from lxml import etree
from lxml.etree import _Element as Element

from pivotmark.documents.readers.markup import attribute, member_path, name_of
from pivotmark.documents.readers.sight import Sight

# Elements that stand for another part.
LINKS = ("blip", "imagedata", "altChunk", "subDoc", "OLEObject", "oleObj", "relIds", "chart")
_FIGURES = re.compile(
    r"(?i)equation|mathtype|excel|msgraph|visio|chem|origin|prism|opendocument\.(calc|math|chart|draw)"
)


def is_figure(program: str) -> bool:
    """Whether an embedded object of this program is a formula, a chart or a sheet of numbers."""
    return bool(_FIGURES.search(program))


class OfficePart:
    """One XML member. The package itself is the part with no path."""

    def __init__(self, sight: Sight, path: str = "") -> None:
        self._sight, self._package, self.path = sight, sight.source.package, path
        self._followed: set[str] = set()

    @cached_property
    def root(self) -> Element:
        root = self._package.xml(self.path)
        if root is None:
            return etree.Element("missing")
        # Deleted and moved-away text, and the second copy of each shape kept for old programs.
        etree.strip_elements(root, "{*}del", "{*}moveFrom", with_tail=False)
        for copy in list(root.iter("{*}Fallback")):
            if (choice := copy.getprevious()) is not None and _has_content(choice):
                copy.clear()
        return root

    @cached_property
    def _links(self) -> dict[str | None, tuple[str, str]]:
        """Each link's role and path, by its id."""
        folder, name = posixpath.split(self.path)
        links = self._package.xml(posixpath.join(folder, "_rels", f"{name}.rels"))
        return {
            link.get("Id", str(number)): (
                posixpath.basename(link.get("Type", "")),
                member_path(self.path, link.get("Target", "")),
            )
            for number, link in enumerate([] if links is None else links.iter("{*}Relationship"))
        }

    def parts(self, role: str) -> Iterator["OfficePart"]:
        paths = dict.fromkeys(path for kind, path in self._links.values() if kind == role)
        return (OfficePart(self._sight, path) for path in paths)

    def part(self, role: str) -> "OfficePart":
        """The part such as "styles" or "footnotes", or an empty one if there is none."""
        return next(self.parts(role), OfficePart(self._sight, "missing"))

    def target(self, element: Element) -> str:
        """The path that an element links to."""
        for key, value in element.items():
            if "relationships}" in key and key.endswith(("}id", "}embed", "}dm")):
                return self._links.get(value, ("", ""))[1]
        return ""

    def linked_text(self, element: Element) -> str:
        """The text behind one of LINKS, the first time that it is met."""
        kind, path, sight = name_of(element), self.target(element), self._sight
        if path and path in self._followed:
            return ""
        self._followed.add(path)
        program = attribute(element, "ProgID") or attribute(element, "progId") or ""
        if kind in ("blip", "imagedata"):
            return sight.picture(self._package.read(path))
        if kind == "relIds":  # a diagram
            lines = OfficePart(sight, path).root.iter("{*}p")
            return "\n".join(filter(None, ("".join(line.itertext("{*}t")) for line in lines)))
        if kind == "chart" or is_figure(program):
            sight.skip("a chart, a sheet or a formula", could_hold_the_text=False)
            return ""
        name = posixpath.basename(path) or "an embedded object"
        return sight.embedded(name, self._package.read(path))


def _has_content(element: Element) -> bool:
    return next(element.iter("{*}t", *("{*}" + name for name in LINKS)), None) is not None
