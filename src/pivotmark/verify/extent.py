"""A detected document's share and unproven text, as a reader sees them: in characters."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from pivotmark.stats.locating.answers import Passage, Share, Span

_NO_SENTENCE = 3  # characters, such as a blank line or "12."


def measure(fields: dict[str, Any], text: str | None, excluded: Sequence[Span]) -> None:
    """Bring `share` and `unproven` into line with the passages and with what was cut."""
    if text is None and not excluded:
        return
    passages, whole = fields["passages"], len(text.strip()) if text else 0
    if len(passages) > 1:
        passages = _joined(passages)
    inside = _length(passages)
    if excluded:
        cut_inside = within(excluded, passages)
        fields["unproven"] = tuple(_joined([*fields["unproven"], *cut_inside]))
        whole, inside = whole - _length(excluded), inside - _length(cut_inside)
    if text is not None:
        fields["share"] = _moved(fields["share"], inside / whole if inside < whole else 1.0)


def sentences_among(spans: Iterable[Span]) -> tuple[Span, ...]:
    return tuple([span for span in spans if span.end - span.start > _NO_SENTENCE])


def unproven_by_all(passages: Sequence[Passage], located: list[dict[str, Any]]) -> tuple[Span, ...]:
    """The parts of the passages in which no key or layer has evidence."""
    proven = [_outside(_joined(found["passages"]), found["unproven"]) for found in located]
    return sentences_among(_outside(_joined(passages), _joined(chain.from_iterable(proven))))


def _outside(spans: list[Span], others: Sequence[Span]) -> list[Span]:
    edges = [0, *chain.from_iterable(others), spans[-1].end]
    return within(spans, [gap for gap in map(Span, edges[::2], edges[1::2]) if gap.start < gap.end])


def within(spans: Iterable[Span], others: Sequence[Span | Passage]) -> list[Span]:
    """What the spans have in common with the others. Both rise, and neither overlap."""
    common, first = [], 0
    for start, end in spans:
        while first < len(others) and others[first].end <= start:
            first += 1
        for index in range(first, len(others)):
            if others[index].start >= end:
                break
            common.append(Span(max(start, others[index].start), min(end, others[index].end)))
    return common


def _joined(spans: Iterable[Span | Passage]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted([span[:2] for span in spans]):
        if joined and start <= joined[-1].end:
            joined[-1] = Span(joined[-1].start, max(end, joined[-1].end))
        else:
            joined.append(Span(start, end))
    return joined


def _length(spans: Iterable[Span | Passage]) -> int:
    return sum([span[1] - span[0] for span in spans])


def _moved(share: Share, estimate: float) -> Share:
    """The interval keeps its part of the text inside the passages, and of the text outside."""
    if estimate == share.estimate:
        return share
    was, low, high = share
    low = estimate * (low / was) if was else 0.0
    return Share(
        estimate, low, estimate + (1 - estimate) * ((high - was) / (1 - was) if was < 1 else 1)
    )
