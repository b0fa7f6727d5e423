"""A document with stretches taken out, and the way back to its places as given."""

from dataclasses import replace

import numpy as np

from pivotmark.arrays import Ints
from pivotmark.documents.document import Document
from pivotmark.stats.locating.answers import Span

_JOINT = "\n\n"  # so that a passage readily ends where text was cut


class Cut:
    """`stretches` holds rising rows of a start and an end, in characters or in ids."""

    def __init__(self, document: Document, stretches: Ints) -> None:
        self.given = document.text
        whole = document.ids if self.given is None else self.given
        assert whole is not None
        self.spans = spans_of(self.given, stretches)
        kept = np.concatenate([[0], stretches.ravel(), [len(whole)]]).reshape(-1, 2)
        kept = kept[kept[:, 1] > kept[:, 0]] if (kept[:, 1] > kept[:, 0]).any() else kept[:1]
        if self.given is None:
            ids = np.concatenate([np.asarray(whole[start:end], np.int64) for start, end in kept])
            self.rest, joint = replace(document, ids=ids.tolist()), 0
        else:
            text = _JOINT.join(self.given[start:end] for start, end in kept.tolist())
            self.rest, joint = replace(document, text=text, ids=None), len(_JOINT)
        self._kept = kept
        self._starts = np.concatenate([[0], (kept[:-1, 1] - kept[:-1, 0] + joint).cumsum()])

    def to_given(self, places: Ints, *, ends: bool = False) -> Ints:
        """Places in the rest as places in the document. `ends` keeps one at a cut before it."""
        piece = np.maximum(self._starts.searchsorted(places, "left" if ends else "right") - 1, 0)
        start, end = self._kept[piece].T
        return np.minimum(start + places - self._starts[piece], end)

    def spans_as_given(self, spans: list[Span]) -> list[Span]:
        starts, ends = np.array(spans).T
        starts, ends = self.to_given(starts), self.to_given(ends, ends=True)
        return list(map(Span, starts.tolist(), np.maximum(starts, ends).tolist()))


def spans_of(text: str | None, stretches: Ints) -> tuple[Span, ...]:
    return tuple(trimmed(text, start, end) for start, end in stretches.tolist() if start < end)


def trimmed(text: str | None, start: int, end: int) -> Span:
    """Without white space at its ends."""
    if text is not None:
        while start < end - 1 and text[start].isspace():
            start += 1
        while start < end - 1 and text[end - 1].isspace():
            end -= 1
    return tuple.__new__(Span, (start, end))  # twice as fast as `Span`
