"""Paraphrase each part under the key, and keep what is faithful and more strongly marked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pivotmark.errors import PivotmarkError
from pivotmark.keys.key import Key
from pivotmark.rewrite.fixed import what_changed
from pivotmark.rewrite.layout import is_paragraph
from pivotmark.rewrite.manuscript import Manuscript
from pivotmark.rewrite.outcome import LENGTHS, Part, Rewritten
from pivotmark.rewrite.strength import ENOUGH_PER_TOKEN, strengths
from pivotmark.verify.verifier import Verifier

if TYPE_CHECKING:
    from pivotmark.rewrite.meaning import Meaning

Paraphraser = Callable[[Sequence[Part]], list[list[str]]]  # several of each part, the best first

_AT_ONCE = 6  # parts
_NEARLY = 0.7  # a part with this share of enough strength is not tried again
_SENTENCE_SLACK = 0.15  # how far one sentence may fall below the least similarity
_LEAST_ENTAILMENT = 0.5
_BOLDER, _MORE_CAUTIOUS = 0.75, 1.5


@dataclass(frozen=True, slots=True)
class Effort:
    attempts: int = 3  # the most for one part
    least_similarity: float = 0.85

    def __post_init__(self) -> None:
        if self.attempts < 1 or not 0 <= self.least_similarity <= 1:
            raise PivotmarkError("attempts must be 1 or more, and the similarity from 0 to 1")


class Rewriter:
    """Choosing among wordings by the key is marking. The verdict is a `Verifier`'s, afresh."""

    def __init__(
        self, key: Key, paraphraser: Paraphraser, meaning: "Meaning", effort: Effort
    ) -> None:
        self._key, self._paraphraser = key, paraphraser
        self._meaning, self._effort = meaning, effort
        self._tokenizer, self._verifier = key.unit, Verifier(key)

    def rewrite(
        self,
        manuscripts: Sequence[Manuscript],
        advance: Callable[[int], None] = lambda attempts: None,
    ) -> list[Rewritten]:
        """`advance` is told of attempts made or no longer needed."""
        by_draft = [manuscript.parts() for manuscript in manuscripts]
        pending = sorted((p for own in by_draft for p in own), key=lambda p: len(p.original))
        ids = self._tokenizer.encode([part.original for part in pending])
        for part, strength, tokens in zip(
            pending, strengths(self._key.scheme, ids), ids.lengths, strict=True
        ):
            part.strength, part.enough = strength, ENOUGH_PER_TOKEN * tokens
        for left in range(self._effort.attempts, 0, -1):
            unfinished = [part for part in pending if part.strength < _NEARLY * part.enough]
            advance(left * (len(pending) - len(unfinished)))
            pending = unfinished
            for start in range(0, len(pending), _AT_ONCE):
                batch = pending[start : start + _AT_ONCE]
                for part, texts in zip(batch, self._paraphraser(batch), strict=True):
                    outcome = self._attempt(part, [_bare(part.original, text) for text in texts])
                    part.attempts.append(outcome)
                    faithful = outcome in ("kept", "no stronger")
                    part.caution *= _BOLDER if faithful else _MORE_CAUTIOUS
                advance(len(batch))
        texts = [
            manuscript.with_parts(own)
            for manuscript, own in zip(manuscripts, by_draft, strict=True)
        ]
        return list(map(Rewritten, texts, self._verifier.check_many(texts), by_draft))

    def _attempt(self, part: Part, texts: list[str]) -> str:
        """Keep the strongest that passes. If none does, give the first one's fault."""
        found = strengths(self._key.scheme, self._tokenizer.encode(texts)).clip(max=part.enough)
        outcomes = {}
        for index in (-found).argsort(kind="stable").tolist():
            outcomes[index] = self._offer(part, texts[index], found[index])
            if outcomes[index] == "kept":
                return "kept"
        return outcomes[0]

    def _offer(self, part: Part, text: str, strength: float) -> str:
        """Keep the text, or name the first check that it fails. The cheap checks come first."""
        if not _same_shape(part.original, text):
            return "shape"
        if changed := what_changed(part.original, text, self._tokenizer):
            return changed
        if strength <= part.strength:
            return "no stronger"
        close = self._meaning.compare(part.original, text)
        similarity = min(close.whole, close.weakest_sentence + _SENTENCE_SLACK)
        if similarity < self._effort.least_similarity:
            return "meaning"
        if close.entailment < _LEAST_ENTAILMENT:
            return "entailment"
        part.text, part.strength, part.similarity = text, strength, close.whole
        return "kept"


def _bare(original: str, text: str) -> str:
    """The text, without quotation marks that the model put around it."""
    text = text.strip()
    enclosed = text[:1] == text[-1:] == '"' != original[0]
    return text[1:-1].strip() if enclosed else text


def _same_shape(original: str, text: str) -> bool:
    """One line of about the same length, which ends alike and brings in no control character."""
    shortest, longest = (share * len(original) for share in LENGTHS)
    ending = original[-1] if original[-1] in ".!?:;," else ""
    unusual = {c for c in text if not c.isprintable() or c == "\ufffd"} - set(original)
    plain = not unusual and is_paragraph(text)
    return plain and shortest <= len(text) <= longest and text.endswith(ending)
