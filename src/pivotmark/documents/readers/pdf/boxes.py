"""Rectangles as PDF gives them: left, bottom, right and top, in points from the lower left."""

from collections.abc import Iterable

Box = tuple[float, float, float, float]


def union(boxes: Iterable[Box]) -> Box:
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return min(lefts), min(bottoms), max(rights), max(tops)


def overlap(a: Box, b: Box) -> Box | None:
    box = max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
    return box if box[0] < box[2] and box[1] < box[3] else None


def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def as_read(box: Box, turns: int) -> Box:
    """Left, top, right and bottom, downwards, for text that is turned clockwise by quarters."""
    left, bottom, right, top = box
    if turns == 0:
        return left, -top, right, -bottom
    if turns == 1:
        return -top, -right, -bottom, -left
    return (-right, bottom, -left, top) if turns == 2 else (bottom, left, top, right)
