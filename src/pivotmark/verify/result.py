"""What a check says about one document.

The annotations here are the one statement of a result's shape: `shape` turns them into the JSON
row, the Parquet columns and the service's schema.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple

from pivotmark.stats.evidence import Payload
from pivotmark.stats.locating.answers import Intact, Passage, Share, Span
from pivotmark.verify.shape import CORE, Flat, json_row

if TYPE_CHECKING:
    from pivotmark.verify.judge import Trial

Verdict = Literal["detected", "not_detected", "too_short", "error"]
# All that a stranger learns. Scores would teach how to forge or remove the mark.
PUBLIC_FIELDS = ("id", "verdict", "unread", "error")

_PAYLOAD = Flat(
    payload=("value", int, "The number that the mark carries."),
    payload_log10_error=("log10_error", float, "A bound on the chance that it is misread."),
)


def is_flagged(verdict: str, own_verdict: str | None) -> bool:
    """The one rule for every list, page and table. A shared text's group is flagged by itself."""
    return verdict == "detected" and own_verdict in (None, "detected")


class Alarm(NamedTuple):
    """How far a stream had come when a key's evidence first sufficed."""

    key: Annotated[str, "The key's name."]
    token: Annotated[int, "How many tokens or words had arrived."]
    character: Annotated[int | None, "The end of that word, in a stream of text."]


class Own(NamedTuple):
    """What a document shows without the text that it shares with others."""

    verdict: Annotated[Verdict, '"too_short" where it has next to nothing of its own.']
    log10_pvalue: Annotated[float | None, "Of its own text alone."]
    scored_tokens: Annotated[int, "How much of that counted."]
    passages: Annotated[tuple[Passage, ...], "Where its own text holds the mark."] = ()


@dataclass(frozen=True)
class Result:
    """One document's verdict. "not_detected" never means that a person wrote it."""

    id: Annotated[str | int | None, "The document's name.", CORE]
    verdict: Annotated[Verdict, '"not_detected" is said only of text that was read.', CORE]
    log10_pvalue: Annotated[float | None, "Over all keys and readings tried.", CORE] = None
    test: Annotated[str | None, "The statistical test.", CORE] = None
    key: Annotated[str | None, "The key's name.", CORE] = None
    tokens: Annotated[int, "The document's length in the key's unit.", CORE] = 0
    scored_tokens: Annotated[int, "Those that counted. A repeat counts once.", CORE] = 0
    share: Annotated[Share | None, "The fraction of the characters in passages.", CORE] = None
    passages: Annotated[tuple[Passage, ...], "Where the mark is.", CORE] = ()
    intact: Annotated[Intact | None, "How much of the mark survived editing."] = None
    unproven: Annotated[tuple[Span, ...], "Parts of passages with no evidence of their own."] = ()
    forgery: Annotated[str | None, 'A sign of one, no proof: "learnt" or "collage".'] = None
    excluded: Annotated[tuple[Span, ...], "Supplied text, which was left out of the check."] = ()
    shared_with: Annotated[int | None, "Other documents that hold the text of its evidence."] = None
    group: Annotated[int | None, "The number that documents with that text have in common."] = None
    shared: Annotated[tuple[Span, ...], "With shared_with: all the text that it shares."] = ()
    own: Annotated[Own | None, "With shared_with: the verdict on the rest."] = None
    unit: Annotated[str | None, 'What "tokens" counts, if not tokens: "word", for one.'] = None
    key_id: Annotated[str | None, "The key's random id."] = None
    key_status: Annotated[str | None, 'Only if the key is "retired" or "revoked".'] = None
    alpha: Annotated[float | None, "The highest chance of a false alarm."] = None
    decided_by: Annotated[str | None, "The part of the test with the strongest evidence."] = None
    layer: Annotated[str | None, 'Which mark decided: "words", "meaning" or "seals".'] = None
    device: Annotated[str | None, "Where the key's numbers depend on it: cpu or cuda."] = None
    repairs: Annotated[tuple[str, ...], "What was undone in the reading that decided."] = ()
    findings: Annotated[Mapping[str, int] | None, "Counts of suspicious characters."] = None
    unread: Annotated[tuple[str, ...], "The parts of the file that gave no text."] = ()
    payload: Annotated[Payload | None, _PAYLOAD] = None
    error: Annotated[str | None, "Why the document could not be checked."] = None
    alarms: Annotated[tuple[Alarm, ...], "In a stream: one for each detected key."] = ()

    # The evidence behind the verdict, where it was kept. It helps to forge or scrub the mark, so
    # it is no field: no row, repr, copy or pickle has it.
    trial: ClassVar["Trial | None"] = None

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "Result":
        """Takes over `fields`, much faster than a frozen class sets them one by one."""
        result = object.__new__(cls)
        object.__setattr__(result, "__dict__", fields)
        return result

    @property
    def detected(self) -> bool:
        return self.verdict == "detected"

    @property
    def flagged(self) -> bool:
        """Whether to list it for attention: it is detected, and not on shared text alone."""
        return is_flagged(self.verdict, self.own.verdict if self.own else None)

    def to_dict(self) -> dict[str, Any]:
        """The JSON row. The core fields always stand; the others only when they have a value."""
        return json_row(self)

    def to_public_dict(self) -> dict[str, Any]:
        """A stranger's row. It is an allow-list, so a field that is added stays private."""
        return {name: value for name, value in self.to_dict().items() if name in PUBLIC_FIELDS}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "trial"}
