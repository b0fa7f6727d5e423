"""How a piece of text looks, as far as that decides whether anyone sees it."""

from typing import NamedTuple

from pivotmark.documents.readers.markdown import BOLD, CODE, ITALIC

Colour = tuple[int, int, int]
WHITE: Colour = (255, 255, 255)
SMALLEST_TYPE = 2.5  # points; the smallest print is about 4
FAINTEST = 20  # of 255, the least difference between ink and paper that shows


class Appearance(NamedTuple):
    removed: bool = False  # marked as hidden
    clear: bool = False  # laid out, but not drawn
    size: float = 12.0  # points
    ink: Colour | None = None  # None: chosen to suit the paper, or not known
    paper: Colour | None = WHITE  # None: a picture, a gradient, or not known
    bold: bool = False
    italic: bool = False
    code: bool = False

    @property
    def is_tiny(self) -> bool:
        return self.size < SMALLEST_TYPE

    @property
    def is_blank(self) -> bool:
        return self.clear or bool(self.ink and self.paper and not shows(self.ink, self.paper))

    @property
    def marks(self) -> str:
        return BOLD * self.bold + ITALIC * self.italic + CODE * self.code


def shows(ink: Colour, paper: Colour) -> bool:
    return max(abs(a - b) for a, b in zip(ink, paper, strict=True)) >= FAINTEST


def hex_colour(digits: str | None) -> Colour | None:
    """The colour "RRGGBB" or "#RRGGBB", or None for words such as "auto"."""
    try:
        red, green, blue = bytes.fromhex((digits or "").removeprefix("#"))
    except ValueError:
        return None
    return red, green, blue
