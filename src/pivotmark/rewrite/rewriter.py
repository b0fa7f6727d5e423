"""Reword a text with the safest edits that show the mark."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pivotmark.arrays import Floats
from pivotmark.documents.document import Document
from pivotmark.errors import PivotmarkError
from pivotmark.keys.key import Key
from pivotmark.rewrite import defaults
from pivotmark.rewrite.edits import Edit
from pivotmark.rewrite.manuscript import Manuscript
from pivotmark.rewrite.offers import Offer, offers
from pivotmark.rewrite.outcome import ProsePart, Rewritten
from pivotmark.rewrite.search import best_edits
from pivotmark.rewrite.wordings import Wordings, wordings_from
from pivotmark.verify.verifier import Verifier

if TYPE_CHECKING:
    from pivotmark.rewrite.meaning import Closeness

Compare = Callable[[str, str], "Closeness"]
Weigh = Callable[[str, str, Mapping[Edit, Offer]], Floats]  # as `Risks`
Advance = Callable[[int], None]  # is told of each attempt on a part

# The nats of evidence that an edit of the most risk must add, tried in turn. A high limit with a
# high price beats a low one: a risky edit is then made only where it spares several others.
_PRICES = (16.0, 10.0, 6.0, 3.5, 2.0)
_LEAST_RISK = 0.003  # no edit is free
_AMPLE = -5.0  # a log10 p that needs no further edit
_LEAST_ENTAILMENT = 0.9
_SEARCHES = 5  # at one price, each without the edits that spoilt the last
_BEFORE = 200  # characters that lead up to a part


def rewrite_text(
    text: str,
    key: Key,
    *,
    model: str | None = None,
    upstream: str | None = None,
    attempts: int = defaults.ATTEMPTS,
    max_risk: float = defaults.MAX_RISK,
    min_similarity: float = defaults.MIN_SIMILARITY,
    embedding_model: str = defaults.EMBEDDING_MODEL,
    entailment_model: str | None = defaults.ENTAILMENT_MODEL,
    advance: Advance = lambda attempts: None,
) -> Rewritten:
    """Mark plain text or Markdown by rewording it. A `model` or `upstream` URL offers more edits.

    Facts come before the mark, so look at `.result.detected` before you use `.text`.
    """
    key.require_active()
    effort, manuscript = Effort(attempts, max_risk, min_similarity), Manuscript(text)
    wordings = wordings_from(model, upstream)
    from pivotmark.rewrite.meaning import MeaningCheck
    from pivotmark.rewrite.risk import Risks

    judges = Judges(Risks(), MeaningCheck(embedding_model, entailment_model).compare)
    return Rewriter(key, manuscript, judges, effort).rewrite(wordings, advance)


@dataclass(frozen=True, slots=True)
class Effort:
    attempts: int = defaults.ATTEMPTS  # the most for one part
    most_risk: float = defaults.MAX_RISK
    least_similarity: float = defaults.MIN_SIMILARITY

    def __post_init__(self) -> None:
        if self.attempts < 1 or not (0 <= self.least_similarity <= 1 and 0 < self.most_risk <= 1):
            raise PivotmarkError(
                "attempts must be 1 or more, the similarity from 0 to 1, and the risk above 0 to 1"
            )


@dataclass(frozen=True, slots=True)
class Judges:
    weigh: Weigh  # each edit alone
    compare: Compare  # a sentence with all its edits


@dataclass(slots=True)
class _Choices:
    """What all attempts on a part have found."""

    wordings: list[str] = field(default_factory=list)
    risks: dict[Edit, float] = field(default_factory=dict)  # of the edits that are allowed
    faults: Counter[str] = field(default_factory=Counter)  # why others are not
    spoilers: dict[Edit, str] = field(default_factory=dict)  # were tried, and failed this check
    compared: dict[str, "Closeness"] = field(default_factory=dict)

    def why_unchanged(self) -> str:
        if self.spoilers:
            return [*self.spoilers.values()][-1]
        return "no stronger" if self.risks or not self.faults else self.faults.most_common(1)[0][0]


class Rewriter:
    """Choosing among edits by the key is marking. The verdict is a `Verifier`'s, afresh."""

    def __init__(self, key: Key, manuscript: Manuscript, judges: Judges, effort: Effort) -> None:
        key.require_active()
        self._key, self._verifier = key.seals or key, Verifier(key)
        self._manuscript, self._judges, self._effort = manuscript, judges, effort
        self._choices = {at: _Choices() for at in self._unmarked_parts()}

    def rewrite(self, wordings: Wordings | None, advance: Advance = lambda _: None) -> Rewritten:
        parts = self._manuscript.parts()
        best, outcomes = self._checked(parts), [part.attempts for part in parts]
        for _ in range(self._effort.attempts if wordings else 1):
            for at, choices in self._choices.items():
                choices.wordings += wordings(parts[at].original) if wordings else []
                self._weigh(at, parts[at].original, choices)
                advance(1)
            for price in _PRICES:
                best = min(best, self._checked(self._vetted(price)), key=_log10_pvalue)
                if is_ample := _log10_pvalue(best) <= _AMPLE:
                    break
            for at, choices in self._choices.items():
                outcomes[at].append("kept" if best.parts[at].edits else choices.why_unchanged())
            if is_ample:
                break
        for part, own in zip(best.parts, outcomes, strict=True):
            part.attempts = own
        return best

    def _unmarked_parts(self) -> list[int]:
        """A sentence that holds the key's secret is never shown to a model."""
        manuscript, guard = self._manuscript, self._verifier.guard
        marked = self._verifier.check(manuscript.unwrapped).passages
        placed = zip(manuscript.starts, manuscript.parts(), strict=True)
        return [
            at
            for at, (start, part) in enumerate(placed)
            if guard.to_show(Document(text=part.original)).text == part.original
            and not any(each.start <= start + len(part.original) / 2 < each.end for each in marked)
        ]

    def _weigh(self, at: int, original: str, choices: _Choices) -> None:
        offered = offers(original, choices.wordings, self._manuscript.apostrophe)
        start = self._manuscript.starts[at]
        sound = {e: o for e, o in offered.items() if not o.fault and e not in choices.spoilers}
        before = self._manuscript.unwrapped[max(start - _BEFORE, 0) : start]
        risks = self._judges.weigh(before, original, sound).tolist() if sound else []
        weighed = zip(sound, risks, strict=True)
        choices.risks = {edit: risk for edit, risk in weighed if risk <= self._effort.most_risk}
        choices.faults = Counter(offer.fault or "risk" for offer in offered.values())

    def _vetted(self, price: float) -> list[ProsePart]:
        """The best edits whose sentences pass. The models are slow, so they see only winners."""
        for _ in range(_SEARCHES):
            parts = self._searched(price)
            if price != _PRICES[-1] and _log10_pvalue(self._checked(parts)) > _AMPLE:
                return self._manuscript.parts()  # a lower price comes next
            failed = [at for at, part in enumerate(parts) if not self._passes(at, part)]
            if not failed:
                break
        for at in failed:
            parts[at].edits, parts[at].similarity = (), None
        return parts

    def _searched(self, price: float) -> list[ProsePart]:
        starts, parts = self._manuscript.starts, self._manuscript.parts()
        prices = {
            edit.moved(starts[at]): price * max(risk, _LEAST_RISK) / self._effort.most_risk
            for at, choices in self._choices.items()
            for edit, risk in choices.risks.items()
        }
        for edit in best_edits(self._key, self._manuscript.unwrapped, prices):
            at = bisect_right(starts, edit.start) - 1
            parts[at].edits += (edit.moved(-starts[at]),)
        return parts

    def _passes(self, at: int, part: ProsePart) -> bool:
        """If not, the edits that fail alone are never offered again, or else the riskiest."""
        if not part.edits:
            return True
        choices = self._choices[at]
        if not (fault := self._fault(part, choices)):
            part.similarity = choices.compared[part.text].similarity
            return True
        alone = (ProsePart(part.line, part.original, (edit,)) for edit in part.edits)
        guilty = [each.edits[0] for each in alone if self._fault(each, choices)]
        for edit in guilty or [max(part.edits, key=choices.risks.__getitem__)]:
            del choices.risks[edit]
            choices.spoilers[edit] = fault
        return False

    def _fault(self, part: ProsePart, choices: _Choices) -> str | None:
        if part.text not in choices.compared:
            choices.compared[part.text] = self._judges.compare(part.original, part.text)
        close = choices.compared[part.text]
        if close.similarity < self._effort.least_similarity:
            return "meaning"
        return "entailment" if close.entailment < _LEAST_ENTAILMENT else None

    def _checked(self, parts: list[ProsePart]) -> Rewritten:
        text = self._manuscript.with_parts(parts)
        return Rewritten(text, self._verifier.check(text), parts)


def _log10_pvalue(done: Rewritten) -> float:
    return done.result.log10_pvalue or 0.0
