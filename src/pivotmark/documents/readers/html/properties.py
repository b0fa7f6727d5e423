"""The CSS properties that can hide text, and what they do to its look."""

import re
from typing import Any, NamedTuple

import tinycss2
from tinycss2.color3 import RGBA, parse_color

from pivotmark.documents.readers.look import Appearance, Colour

_OFFSETS = ("left", "top", "text-indent", "margin-left", "margin-top")
_SIDES = ("width", "height", "max-width", "max-height")
_WATCHED = {"display", "visibility", "opacity", "color", "font-size", "font", "overflow", "clip"}
_WATCHED |= {"background", "background-color", "background-image", "position", "transform"}
_WATCHED |= {"background-clip", "-webkit-background-clip", *_OFFSETS, *_SIDES}
_POINTS = {"px": 0.75, "pt": 1.0, "rem": 12.0, "mm": 2.83, "cm": 28.3, "in": 72.0, "": 0.75}
_LENGTH = re.compile(r"(-?(?:\d{1,9}(?:\.\d*)?|\.\d+))([a-z%]*)")
_NO_CLIP = re.compile(r"rect\((\s*[01](px)?[\s,]*){4}\)")
_NO_FILL = ("none", "initial", "inherit", "unset", "0 0")
_FAR_OFF = -700  # points
_FAINT = 0.05  # opacity


class Declaration(NamedTuple):
    name: str
    value: str
    important: bool


def declarations(block: Any) -> list[Declaration]:
    return [
        Declaration(each.lower_name, tinycss2.serialize(each.value).strip().lower(), each.important)
        for each in tinycss2.parse_blocks_contents(block, skip_comments=True)
        if each.type == "declaration" and each.lower_name in _WATCHED
    ]


def restyled(around: Appearance, declared: list[Declaration]) -> Appearance:
    """The look of an element, from its parent's and from declarations with the weakest first."""
    style, look = {}, around
    for name, value, _ in sorted(declared, key=lambda each: each.important):
        style[name] = value
        if name.startswith("background") and not name.endswith("clip"):
            look = look._replace(
                paper=_paper(value, around if name != "background-image" else look)
            )
        elif name == "font-size" or (name == "font" and re.match(r"0\b|[\d.]+p[xt]", value)):
            size = _points(value, around.size)
            look = look._replace(size=max(around.size, 12) if size is None else size)
    if style.get("color", "inherit") not in ("inherit", "currentcolor", "unset"):
        ink = parse_color(style["color"])
        # Gradient lettering is clear ink over a ground that is cut to its shape.
        cut_out = "text" in (style.get("background-clip"), style.get("-webkit-background-clip"))
        clear = isinstance(ink, RGBA) and ink.alpha < _FAINT and not cut_out
        look = look._replace(ink=_solid(ink), clear=clear or around.clear)
    if "visibility" in style:
        look = look._replace(clear=style["visibility"] in ("hidden", "collapse"))
    if style.get("position") in ("absolute", "fixed") and look.paper == around.paper:
        look = look._replace(paper=None)  # it may lie over anything
    return look._replace(removed=True) if _is_removed(style, look.size) else look


def _is_removed(style: dict[str, str], size: float) -> bool:
    def any_below(names: tuple[str, ...], limit: float) -> bool:
        lengths = (_points(style[name], size) for name in names if name in style)
        return any(length is not None and length < limit for length in lengths)

    opacity = _LENGTH.fullmatch(style.get("opacity", ""))
    return (
        style.get("display") == "none"
        or bool(opacity and float(opacity[1]) < _FAINT)
        or any_below(_OFFSETS, _FAR_OFF)
        or (style.get("overflow") in ("hidden", "clip") and any_below(_SIDES, 1))
        or bool(_NO_CLIP.fullmatch(style.get("clip", "")))
        or "scale(0)" in style.get("transform", "")
    )


def _points(value: str, size: float) -> float | None:
    length = _LENGTH.match(value)
    scale = (_POINTS | {"em": size, "%": size / 100}).get(length[2]) if length else None
    return None if length is None or scale is None else float(length[1]) * scale


def _paper(value: str, behind: Appearance) -> Colour | None:
    colour = parse_color(value)
    is_clear = value in _NO_FILL or (isinstance(colour, RGBA) and colour.alpha < _FAINT)
    return behind.paper if is_clear else _solid(colour)


def _solid(colour: Any) -> Colour | None:
    if not isinstance(colour, RGBA) or colour.alpha < 0.9:
        return None
    return round(255 * colour.red), round(255 * colour.green), round(255 * colour.blue)
