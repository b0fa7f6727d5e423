"""What a check says about one document."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pivotmark.stats.evidence import Payload

Verdict = Literal["detected", "not_detected", "too_short", "error"]


@dataclass(slots=True)
class Share:
    """The fraction of the tokens that lie inside marked passages, with a 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass(slots=True)
class Intact:
    """The fraction of the passages' pivots that survived editing.

    One document shows only `low`. The rest needs a reference sample of the model's marked text.
    """

    low: float
    estimate: float | None = None
    high: float | None = None


@dataclass(slots=True)
class Passage:
    """A stretch that holds marked text: characters of the text as given, or tokens for ids."""

    start: int
    end: int
    log10_pvalue: float
    key: str
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Alarm:
    """How far a stream had come when a key's evidence first sufficed."""

    key: str
    token: int
    character: int | None  # the end of that token's word; None in a stream of ids


@dataclass(slots=True)
class Result:
    """One document's verdict. "not_detected" never means that a person wrote it."""

    id: str | int | None
    verdict: Verdict
    log10_pvalue: float | None = None
    test: str | None = None
    key: str | None = None
    tokens: int = 0
    scored_tokens: int = 0
    key_id: str | None = None
    alpha: float | None = None
    decided_by: str | None = None  # the part of `auto` with the smallest weighted p-value
    device: str | None = None  # for formats whose numbers depend on it
    share: Share | None = None
    intact: Intact | None = None
    passages: tuple[Passage, ...] = ()
    repairs: tuple[str, ...] = ()  # what was undone in the reading that decided
    findings: Mapping[str, int] | None = None  # counts of invisible and look-alike characters
    payload: Payload | None = None
    error: str | None = None
    alarms: tuple[Alarm, ...] = ()  # of a stream: one for each key that was detected

    @property
    def detected(self) -> bool:
        return self.verdict == "detected"

    def paged(self, page_starts: Sequence[int]) -> tuple[Passage, ...]:
        """The passages, each with the page on which it starts."""
        return tuple(replace(p, page=bisect_right(page_starts, p.start)) for p in self.passages)

    def to_dict(self) -> dict[str, Any]:
        """The JSON row. The core fields always stand; the others only when they have a value."""
        row: dict[str, Any] = {
            "id": self.id,
            "verdict": self.verdict,
            "log10_pvalue": self.log10_pvalue,
            "test": self.test,
            "key": self.key,
            "tokens": self.tokens,
            "scored_tokens": self.scored_tokens,
            "share": self.share and _fields(self.share),
            "passages": [_fields(passage) for passage in self.passages],
        }
        return row | _stated(
            {
                "intact": self.intact and _fields(self.intact),
                "key_id": self.key_id,
                "alpha": self.alpha,
                "decided_by": self.decided_by,
                "device": self.device,
                "repairs": list(self.repairs) or None,
                "findings": dict(self.findings) if self.findings else None,
                "payload": self.payload and self.payload.value,
                "payload_log10_error": self.payload and self.payload.log10_error,
                "error": self.error,
                "alarms": [_fields(alarm) for alarm in self.alarms] or None,
            }
        )


def _fields(part: Any) -> dict[str, Any]:
    return _stated({name: getattr(part, name) for name in part.__slots__})


def _stated(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
