"""A PowerPoint file: each slide's text, tables and pictures, and then its speaker's notes."""

from collections.abc import Iterator
from itertools import accumulate

from lxml.etree import _Element as Element

from pivotmark.documents.document import Document
from pivotmark.documents.readers.blocks import TextBlock, apart, item, joined, paragraph, table
from pivotmark.documents.readers.look import WHITE, Appearance, Colour, hex_colour
from pivotmark.documents.readers.markup import (
    attribute,
    find,
    name_of,
    whole_number,
    with_ancestors,
    within,
)
from pivotmark.documents.readers.office import LINKS, OfficePart
from pivotmark.documents.readers.sight import Sight
from pivotmark.documents.readers.source import InputFile
from pivotmark.errors import PivotmarkError

_CONTENT = ["{*}" + name for name in ("t", "br", *LINKS)]
_FURNITURE = ("sldNum", "ftr", "hdr", "dt")
_SHAPES = ("sp", "pic", "grpSp", "graphicFrame")
_FILLS = ("solidFill", "gradFill", "blipFill", "pattFill")


def read(source: InputFile) -> Iterator[Document]:
    sight = Sight(source)
    main = OfficePart(sight).part("officeDocument")
    if name_of(main.root) != "presentation":
        raise PivotmarkError("not a PowerPoint file; save it as PPTX or PDF")
    size = [
        whole_number(attribute(find(main.root, "sldSz"), side), 1 << 40) for side in ("cx", "cy")
    ]
    designs: dict[str, OfficePart] = {}  # layouts, masters and themes, each parsed once
    texts: list[str] = []
    for path in dict.fromkeys(map(main.target, main.root.iterfind("{*}sldIdLst/{*}sldId"))):
        slide = OfficePart(sight, path)
        chain = [slide]
        for role in ("slideLayout", "slideMaster", "theme"):
            part = chain[-1].part(role)
            chain.append(designs.setdefault(part.path, part))
        if name_of(slide.root) == "missing":
            sight.skip(f"slide {len(texts) + 1} (it is not in the file)", could_hold_the_text=True)
        colours = _Colours([part.root for part in chain])
        look = Appearance(removed=slide.root.get("show") in ("0", "false"), paper=colours.paper())
        notes = slide.part("notesSlide")
        blocks = [*_Walk(slide, colours, size, sight).blocks(slide.root, look)]
        blocks += _Walk(notes, colours, None, sight).blocks(notes.root, look._replace(paper=None))
        texts.append(text + "\n\n" if (text := joined(blocks)) else "")
    starts = tuple(accumulate(map(len, texts[:-1]), initial=0))
    yield sight.document("".join(texts).removesuffix("\n\n"), starts)


class _Colours:
    def __init__(self, roots: list[Element]) -> None:
        *self._layers, theme = roots  # the slide, its layout and its master
        self._scheme = find(theme, "themeElements/clrScheme")
        self._names = find(self._layers[-1], "clrMap")

    def of(self, fill: Element | None) -> Colour | None:
        """The colour of a plain fill; None for a tint, a gradient or a picture."""
        colour = None if fill is None else next(iter(fill), None)
        if colour is None or len(colour):
            return None
        name = attribute(colour) or ""
        if name_of(colour) == "schemeClr" and name.isalnum():
            colour = find(self._scheme, f"{attribute(self._names, name) or name}/*")
        return hex_colour(attribute(colour, "lastClr") or attribute(colour))

    def paper(self) -> Colour | None:
        """The slide's colour, if nothing else could lie behind its text."""
        for layer in self._layers:
            for shape in layer.iter("{*}spPr"):
                drawn = (
                    name_of(shape.getparent()) == "pic"
                    or find(shape.getparent(), "style") is not None
                )
                if drawn or any(name_of(fill) in _FILLS for fill in shape):
                    return None
        for layer in self._layers:
            if (ground := find(layer, "cSld/bg/*")) is not None:
                return self.of(ground if name_of(ground) == "bgRef" else find(ground, "solidFill"))
        return WHITE


class _Walk:
    def __init__(
        self, part: OfficePart, colours: _Colours, size: list[int] | None, sight: Sight
    ) -> None:
        self._part, self._colours, self._size, self._sight = part, colours, size, sight
        self._filled = with_ancestors(part.root.iter(*_CONTENT))

    def blocks(self, parent: Element, look: Appearance) -> Iterator[TextBlock]:
        number = 0
        for element in filter(self._filled.__contains__, parent):
            name = name_of(element)
            if name == "p":
                number = number + 1 if find(element, "pPr/buAutoNum") is not None else 0
                yield from self._paragraph(element, look, number)
            elif name == "tbl":
                inside = look._replace(paper=None)
                rows = [within(row, "tc") for row in within(element, "tr")]
                yield from table([[joined(self.blocks(c, inside)) for c in row] for row in rows])
            elif name in LINKS:
                yield from [] if look.removed else apart(self._part.linked_text(element))
            elif name not in _SHAPES:
                yield from self.blocks(element, look)
            elif attribute(find(element, "*/nvPr/ph"), "type") not in _FURNITURE:
                hidden = look.removed or self._is_hidden(element)
                yield from self.blocks(element, look._replace(removed=hidden))

    def _is_hidden(self, shape: Element) -> bool:
        if attribute(find(shape, "*/cNvPr"), "hidden") in ("1", "true"):
            return True
        frame = find(shape, "spPr/xfrm")
        if frame is None or not self._size or name_of(shape.getparent()) != "spTree":
            return False  # the parts of a group are placed on a scale of its own
        corner = [whole_number(attribute(find(frame, "off"), axis), 0) for axis in "xy"]
        extent = [whole_number(attribute(find(frame, "ext"), "c" + axis), 0) for axis in "xy"]
        sides = zip(corner, extent, self._size, strict=True)
        return any(start >= edge or start + length < 0 for start, length, edge in sides)

    def _paragraph(self, element: Element, around: Appearance, number: int) -> list[TextBlock]:
        runs = []
        for run in filter(self._filled.__contains__, element):
            style = find(run, "rPr")
            look = around._replace(
                size=whole_number(attribute(style, "sz"), 1800) / 100,
                ink=self._colours.of(find(style, "solidFill")),
                clear=find(style, "noFill") is not None and find(style, "ln/solidFill") is None,
                bold=attribute(style, "b") in ("1", "true"),
                italic=attribute(style, "i") in ("1", "true"),
            )
            text = "\n" if name_of(run) == "br" else "".join(run.itertext("{*}t", with_tail=False))
            runs.append(self._sight.run(text, look))
        listed = number or find(element, "pPr/buChar") is not None
        depth = whole_number(attribute(find(element, "pPr"), "lvl"), 0)
        return paragraph(runs, item(depth, number or None) if listed else "")
