"""Paraphrase each part under the key, and keep the most marked attempt that is faithful."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from pivotmark.documents.tokenizer import Tokenizer
from pivotmark.errors import PivotmarkError
from pivotmark.generate.writer import BATCH, Answer, Sampling, Writer
from pivotmark.keys.key import Key
from pivotmark.rewrite.draft import Draft
from pivotmark.rewrite.fixed import to_keep, what_changed
from pivotmark.rewrite.layout import is_paragraph
from pivotmark.rewrite.outcome import Part, Rewritten
from pivotmark.stats.ratios import CHAT, bins_of, ratio_table
from pivotmark.verify.verifier import Verifier

if TYPE_CHECKING:
    from pivotmark.rewrite.meaning import Meaning

_PROMPT = "Paraphrase this text. Keep every fact, name and number.{}\n\n{}"
_REMINDER = " Your version must contain these exact words: {}."
_ENOUGH = 3.0  # nats of evidence in a part, after which it is not tried again
_AT_ONCE = 4  # attempts per part in a round, where a batch has room
_LENGTHS = (0.7, 1.4)  # of a paraphrase, against its original
_SENTENCE_SLACK = 0.15  # how far one sentence may fall below the least similarity


@dataclass(frozen=True, slots=True)
class Effort:
    temperature: float = 0.7
    attempts: int = 8  # the most for one part
    least_similarity: float = 0.85

    def __post_init__(self) -> None:
        Sampling(self.temperature)
        if self.attempts < 1 or not 0 <= self.least_similarity <= 1:
            raise PivotmarkError("attempts must be 1 or more, and the similarity from 0 to 1")


class Rewriter:
    """Choosing among attempts by the key is marking. The verdict is a `Verifier`'s, afresh."""

    def __init__(self, key: Key, writer: Writer, meaning: "Meaning", effort: Effort) -> None:
        if not writer.model.tokenizer.chat_template:
            raise PivotmarkError(
                f"{writer.model.name} has no chat template, so it cannot be asked to paraphrase; "
                "choose an instruction-tuned model"
            )
        self._key, self._writer, self._meaning, self._effort = key, writer, meaning, effort
        self._tokenizer, self._verifier = Tokenizer.of(key.vocabulary), Verifier(key)
        self._gains = np.log(ratio_table(key.scheme.marked, CHAT, 0.55))

    def rewrite(
        self, drafts: Sequence[Draft], advance: Callable[[int], None] = lambda attempts: None
    ) -> list[Rewritten]:
        """`advance` is told of attempts made or no longer needed."""
        by_draft = [draft.parts() for draft in drafts]
        pending = sorted((p for own in by_draft for p in own), key=lambda p: len(p.original))
        for part, strength in zip(
            pending, self._strengths([p.original for p in pending]), strict=True
        ):
            part.strength = strength
        left = self._effort.attempts
        while left:
            unfinished = [part for part in pending if part.strength < _ENOUGH]
            advance(left * (len(pending) - len(unfinished)))
            if not (pending := unfinished):
                break
            copies = min(max(BATCH // len(pending), 1), _AT_ONCE, left)
            queue, left = [part for part in pending for _ in range(copies)], left - copies
            for start in range(0, len(queue), BATCH):
                self._attempt(batch := queue[start : start + BATCH])
                advance(len(batch))
        texts = [draft.with_parts(own) for draft, own in zip(drafts, by_draft, strict=True)]
        return list(map(Rewritten, texts, self._verifier.check_many(texts), by_draft))

    def _attempt(self, batch: list[Part]) -> None:
        longest = int(self._tokenizer.encode([part.original for part in batch]).lengths.max())
        sampling = Sampling(self._effort.temperature, int(_LENGTHS[1] * longest))
        answers = self._writer.answers(list(map(self._prompt, batch)), self._key, sampling)
        texts, hopeful = list(map(_bare, batch, answers)), []
        strengths = self._strengths(texts)
        for part, answer, text, strength in zip(batch, answers, texts, strengths, strict=True):
            if len(answer.ids) == sampling.max_tokens or not _same_shape(part.original, text):
                part.attempts.append("shape")
            elif changed := what_changed(part.original, text, self._tokenizer):
                part.attempts.append(changed)
            else:
                hopeful.append((part, text, strength))
        closeness = self._meaning.compare([(part.original, text) for part, text, _ in hopeful])
        for (part, text, strength), close in zip(hopeful, closeness, strict=True):
            similarity = min(close.whole, close.weakest_sentence + _SENTENCE_SLACK)
            if similarity < self._effort.least_similarity:
                part.attempts.append("meaning")
            elif strength <= part.strength:
                part.attempts.append("no stronger")
            else:
                part.attempts.append("kept")
                part.text, part.strength, part.similarity = text, strength, close.whole

    def _prompt(self, part: Part) -> str:
        """Once an attempt has lost something, the model is told what to keep."""
        lost = {"name", "number", "code"}.intersection(part.attempts)
        words = ", ".join(to_keep(part.original, self._tokenizer)) if lost else ""
        return _PROMPT.format(words and _REMINDER.format(words), part.original)

    def _strengths(self, texts: list[str]) -> list[float]:
        """Each text's log likelihood ratio of being marked."""
        scheme = self._key.scheme
        steps = scheme.source.steps(self._tokenizer.encode(texts))
        gains = self._gains[bins_of(scheme.score(steps)[0])]
        return [float(gains[start:end].sum()) for start, end in pairwise(steps.bounds)]


def _bare(part: Part, answer: Answer) -> str:
    """The answer, without quotation marks that the model put around it."""
    text = answer.text.strip()
    enclosed = text[:1] == text[-1:] == '"' != part.original[0]
    return text[1:-1].strip() if enclosed else text


def _same_shape(original: str, text: str) -> bool:
    """One line of about the same length, which ends alike and brings in no control character."""
    shortest, longest = (share * len(original) for share in _LENGTHS)
    ending = original[-1] if original[-1] in ".!?:;," else ""
    unusual = {c for c in text if not c.isprintable() or c == "\ufffd"} - set(original)
    plain = not unusual and is_paragraph(text)
    return plain and shortest <= len(text) <= longest and text.endswith(ending)
