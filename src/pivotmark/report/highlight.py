"""A text cut into the stretches that a page shows plain, highlighted or not at all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from pivotmark.stats.locating.answers import Passage, Span

LONGEST_SHOWN_WHOLE = 100_000
_MARGIN = 1_000  # of a longer text, the characters shown at each end of an unmarked stretch


class Highlight(NamedTuple):
    text: str = ""
    kind: str | None = None  # "marked", or the name of the spans that it lies in
    opens: int | None = None  # the number on the page, from 1, of the passage that starts with it
    left_out: int = 0  # characters


def stretches(
    text: str, passages: Sequence[Passage], spans: Mapping[str, Sequence[Span]]
) -> Iterator[Highlight]:
    """`spans` lie over the passages, and an earlier kind over a later one."""
    placed = dict(_placed(text, passages))
    layers = {**spans, "marked": list(placed.values())}
    changes: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for kind, layer in layers.items():
        for start, end in layer:
            changes[start][kind] += 1
            changes[end][kind] -= 1
    openings = {span.start: number for number, span in placed.items()}
    within: Counter[str] = Counter()
    for start, end in pairwise(sorted({0, len(text), *changes})):
        within.update(changes[start])
        top = next((kind for kind in layers if within[kind]), None)
        part = text[start:end]
        if top is None and len(text) > LONGEST_SHOWN_WHOLE and len(part) > 3 * _MARGIN:
            yield Highlight(part[:_MARGIN])
            yield Highlight(left_out=len(part) - 2 * _MARGIN)
            yield Highlight(part[-_MARGIN:])
        else:
            yield Highlight(part, top, openings.get(start))


def _placed(text: str, passages: Sequence[Passage]) -> Iterator[tuple[int, Span]]:
    """Where two keys' passages overlap, the one that starts first keeps the common part."""
    done = 0
    for number, passage in sorted(enumerate(passages, 1), key=lambda pair: pair[1].start):
        # Past any leading blank lines, so that the passage's number stands by its first word.
        start = max(done, passage.end - len(text[passage.start : passage.end].lstrip()))
        if start < passage.end:
            done = passage.end
            yield number, Span(start, done)
