"""Reword each sentence with the faithful edits that show the most of the mark."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pivotmark.documents.document import Document
from pivotmark.errors import PivotmarkError
from pivotmark.keys.key import Key
from pivotmark.rewrite.defaults import ATTEMPTS, EMBEDDING_MODEL, ENTAILMENT_MODEL, MIN_SIMILARITY
from pivotmark.rewrite.edits import Edit, edited
from pivotmark.rewrite.manuscript import Manuscript
from pivotmark.rewrite.offers import offers
from pivotmark.rewrite.outcome import ProsePart, Rewritten
from pivotmark.rewrite.search import AROUND, Edits, best_edits
from pivotmark.rewrite.strength import is_marked
from pivotmark.rewrite.wordings import Wordings, wordings_from
from pivotmark.verify.verifier import Verifier

if TYPE_CHECKING:
    from pivotmark.rewrite.meaning import Closeness

Compare = Callable[[str, str], "Closeness"]
Advance = Callable[[int], None]  # is told of each attempt on a part

_AMPLE = -8.0  # a log10 p that needs no further attempt
_LEAST_ENTAILMENT = 0.9
_SEARCHES = 3  # in one attempt, each without the edits that spoilt the last


def rewrite_text(
    text: str,
    key: Key,
    *,
    model: str | None = None,
    upstream: str | None = None,
    attempts: int = ATTEMPTS,
    min_similarity: float = MIN_SIMILARITY,
    loose: bool = False,
    embedding_model: str = EMBEDDING_MODEL,
    entailment_model: str | None = ENTAILMENT_MODEL,
    advance: Advance = lambda attempts: None,
) -> Rewritten:
    """Mark plain text or Markdown by rewording it, with a local `model` or an `upstream` URL.

    Facts come before the mark, so look at `.result.detected` before you use `.text`.
    """
    key.require_active()
    effort, manuscript = Effort(attempts, min_similarity, loose), Manuscript(text)
    wordings = wordings_from(model, upstream)
    from pivotmark.rewrite.meaning import MeaningCheck

    compare = MeaningCheck(embedding_model, entailment_model).compare
    return Rewriter(key, wordings, compare, effort).rewrite(manuscript, advance)


@dataclass(frozen=True, slots=True)
class Effort:
    attempts: int = ATTEMPTS  # the most for one part
    least_similarity: float = MIN_SIMILARITY
    loose: bool = False

    def __post_init__(self) -> None:
        if self.attempts < 1 or not 0 <= self.least_similarity <= 1:
            raise PivotmarkError("attempts must be 1 or more, and the similarity from 0 to 1")


@dataclass(slots=True)
class _Choices:
    """What all attempts on a part have found."""

    faults: dict[Edit, str | None] = field(default_factory=dict)
    compared: dict[Edits, "Closeness"] = field(default_factory=dict)


class Rewriter:
    """Choosing among wordings by the key is marking. The verdict is a `Verifier`'s, afresh."""

    def __init__(self, key: Key, wordings: Wordings, compare: Compare, effort: Effort) -> None:
        key.require_active()
        self._key, self._verifier = key.layers[0], Verifier(key)
        self._wordings, self._compare, self._effort = wordings, compare, effort

    def rewrite(
        self, manuscript: Manuscript, advance: Advance = lambda attempts: None
    ) -> Rewritten:
        parts = manuscript.parts()
        pending = {at: _Choices() for at, part in enumerate(parts) if self._needs_work(part)}
        for _ in range(self._effort.attempts):
            for at, choices in pending.items():
                around = manuscript.around(parts, at, AROUND)
                parts[at].attempts.append(self._attempt(parts[at], choices, *around))
                advance(1)
            text = manuscript.with_parts(parts)
            result = self._verifier.check(text)
            if result.detected and (result.log10_pvalue or 0) <= _AMPLE:
                break
        return Rewritten(text, result, parts)

    def _needs_work(self, part: ProsePart) -> bool:
        """A sentence that holds the key's secret is never shown to a model."""
        shown = self._verifier.guard.to_show(Document(text=part.original)).text
        return shown == part.original and not is_marked(self._key, part.original)

    def _attempt(self, part: ProsePart, choices: _Choices, before: str, after: str) -> str:
        """Ask for more wordings and search again. Gives "kept", or why nothing new was."""
        offered = offers(part.original, self._wordings(part.original), self._effort.loose)
        faults = choices.faults = offered | choices.faults
        outcome = "no stronger"
        if all(faults.values()):
            commonest = Counter(filter(None, faults.values())).most_common(1)
            return commonest[0][0] if commonest else "shape"
        for _ in range(_SEARCHES):
            allowed = [edit for edit, fault in faults.items() if not fault]
            path = best_edits(self._key, part.original, allowed, before, after)
            if path == part.edits:
                break
            fault = self._fault(part, choices, path) if path else None
            if not fault:
                part.edits = path
                part.similarity = choices.compared[path].similarity if path else None
                return "kept" if path else outcome
            new = [edit for edit in path if edit not in part.edits]
            guilty = [edit for edit in new if self._fault(part, choices, (edit,))]
            faults |= dict.fromkeys(guilty or new[-1:], outcome := fault)
        return outcome

    def _fault(self, part: ProsePart, choices: _Choices, path: Edits) -> str | None:
        """The models are slow, so they see only a search's winner, and only once."""
        if path not in choices.compared:
            choices.compared[path] = self._compare(part.original, edited(part.original, path))
        close = choices.compared[path]
        if close.similarity < self._effort.least_similarity:
            return "meaning"
        return "entailment" if close.entailment < _LEAST_ENTAILMENT else None
