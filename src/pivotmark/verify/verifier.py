"""From documents to results."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.documents.document import Document
from pivotmark.errors import PivotmarkError
from pivotmark.keys.key import Key
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.testing.registry import resolve
from pivotmark.units.tokens import Tokenizer
from pivotmark.verify.guard import Guard
from pivotmark.verify.judge import Judge
from pivotmark.verify.merge import merged
from pivotmark.verify.result import Result
from pivotmark.verify.rows import Checkable, Prepared, Rows, in_batches

if TYPE_CHECKING:
    from pivotmark.assist.assistant import Assistant
    from pivotmark.verify.stream import Stream

_FEW_KEYS = 3  # of one tokenizer; more are screened together before any is judged


class Verifier:
    """Checks documents for the mark of one key, or of any of several. It is thread-safe.

    The chance that a document which owes nothing to the keys is "detected" is at most `alpha`,
    over all keys and readings together. `assist` names a small model that weighs the tokens;
    `reference` is a sample of the model's own marked text, which tells how much of a passage
    survived editing; `repair` also tries the text with the damage of saving and pasting undone.
    """

    def __init__(
        self,
        key: Key | Iterable[Key],
        *,
        test: str = "auto",
        alpha: float = 1e-4,
        assist: str | None = None,
        reference: Iterable[Checkable] | None = None,
        repair: bool = True,
    ) -> None:
        self.keys = _distinct_keys(key)
        self.guard = Guard(self.keys)
        if not 0 < alpha < 1:
            raise PivotmarkError("alpha is a chance of false alarm: above 0 and below 1")
        self.test, self.alpha, self.assist = test, alpha, assist
        self.repair = repair and not all(each.vocabulary.letters for each in self.keys)
        self._judge = Judge(resolve(test), test, alpha, len(self.keys))
        self._tokenizers = {each: Tokenizer.of(each) for each in {k.vocabulary for k in self.keys}}
        # An id that one key's vocabulary lacks is only an unmarked token to that key.
        self._id_limit = max(each.id_limit for each in self.keys)
        self._keys_by_tokenizer: dict[Tokenizer, list[Key]] = {}
        for each in self.keys:
            self._keys_by_tokenizer.setdefault(self._tokenizer_of(each), []).append(each)
        self._assistant = self._load_assistant(assist) if assist else None
        if reference is not None:
            self._learn_reference(list(reference))

    def check(self, document: Checkable) -> Result:
        """One text, list of token ids or `Document`. Bad input raises `PivotmarkError`."""
        (result,) = self.check_many([document])
        if result.error:
            raise PivotmarkError(result.error)
        return result

    def check_many(self, documents: Iterable[Checkable]) -> list[Result]:
        """Results in order; a bad document gets the verdict "error" and the rest go on."""
        return [result for batch in in_batches(documents) for result in self._check(batch)]

    def check_each(self, documents: Iterable[Checkable]) -> Iterator[tuple[Document, Result]]:
        """Like `check_many`, but it holds one batch at a time. Secrets in the text are masked."""
        for batch in in_batches(documents):
            yield from zip(map(self.guard.to_show, batch), self._check(batch), strict=True)

    def stream(self) -> "Stream":
        """A watch over one growing text, whose result may be read after every chunk.

        It has a test of its own, and reads the text as given.
        """
        from pivotmark.verify.stream import Stream

        if self._assistant is not None:
            raise PivotmarkError("a stream takes no assisting model; use a Verifier without one")
        return Stream(self._keys_by_tokenizer, self.alpha)

    def evidence(self, documents: Iterable[Checkable], key: Key | None = None) -> Evidence:
        """The pivots of texts as given, or of lists of ids, under the first key or `key`."""
        key = key or self.keys[0]
        prepared = Prepared([d for batch in in_batches(documents) for d in batch], repair=False)
        rows = prepared.in_order(self._tokenizer_of(key), key.id_limit)
        return self._evidence(key, rows, prepared.documents)

    def trace(self, document: Document, result: Result) -> tuple[Ints, Floats]:
        """Each scored token's place in the document and its log likelihood ratio.

        Per-token values help to forge or scrub the mark: keep them from outsiders.
        """
        from pivotmark.stats.locating.locate import along

        rows, evidence = self._reread(document, result)
        return rows.offsets(0, evidence.positions), along(evidence, 0)

    def _check(self, documents: list[Document]) -> list[Result]:
        documents = list(map(self.guard.to_check, documents))
        prepared = Prepared(documents, repair=self.repair)
        candidates: list[list[Result]] = [[] for _ in documents]
        for tokenizer, keys in self._keys_by_tokenizer.items():
            for every_row in prepared.rows(tokenizer, self._id_limit):
                for key, rows in self._worth_judging(keys, every_row, documents):
                    results = self._judge.results(key, rows, self._evidence(key, rows, documents))
                    for owner, result in zip(rows.owners, results, strict=True):
                        candidates[owner].append(result)
        results = []
        for index, (document, own) in enumerate(zip(documents, candidates, strict=True)):
            if own:
                alone = len(own) == 1 == len(self.keys)
                result = own[0] if alone else self._combined(document, own)
                result.id, result.findings = document.id, prepared.findings.get(index)
                if document.page_starts and document.ids is None:
                    result.passages = result.paged(document.page_starts)
            else:
                result = Result(document.id, "error", error=prepared.errors[index])
            results.append(result)
        return results

    def _worth_judging(
        self, keys: list[Key], rows: Rows, documents: Sequence[Document]
    ) -> Iterator[tuple[Key, Rows]]:
        if len(keys) <= _FEW_KEYS:
            return ((key, rows) for key in keys)
        from pivotmark.verify.shortlist import shortlist

        evidence = ((key, self._evidence(key, rows, documents)) for key in keys)
        chosen = shortlist(self._judge, rows, evidence)
        return ((key, rows.only(chosen[key])) for key in keys if key in chosen)

    def _combined(self, document: Document, candidates: list[Result]) -> Result:
        best, *others = merged(candidates, several_keys=len(self.keys) > 1)
        if not others:
            return best
        from pivotmark.verify.claims import Claim, settled

        found = (best, *others)
        return settled([Claim.of(r, *self._reread(document, r), self._judge) for r in found])

    def _reread(self, document: Document, result: Result) -> tuple[Rows, Evidence]:
        """The document in the reading, and under the key, that gave the result."""
        key = next((key for key in self.keys if key.name == result.key), self.keys[0])
        prepared = Prepared([document], repair=self.repair)
        prepared.keep_reading(result.repairs)
        rows = prepared.in_order(self._tokenizer_of(key), self._id_limit)
        return rows, self._evidence(key, rows, [document])

    def _evidence(self, key: Key, rows: Rows, documents: Sequence[Document]) -> Evidence:
        evidence = key.scheme.evidence(rows.batch)
        if self._assistant is None:
            return evidence
        prompts = [documents[owner].prompt for owner in rows.owners]
        return self._assistant.assisted(evidence, key.scheme, rows.batch, prompts)

    def _tokenizer_of(self, key: Key) -> Tokenizer:
        return self._tokenizers.get(key.vocabulary) or Tokenizer.of(key.vocabulary)

    def _load_assistant(self, name: str) -> "Assistant":
        for vocabulary in {key.vocabulary for key in self.keys}:
            vocabulary.require_same(name, "the assisting model")
        from pivotmark.assist.assistant import Assistant

        return Assistant(name)

    def _learn_reference(self, documents: list[Checkable]) -> None:
        """Keep the sample's law under each key that marked it."""
        from pivotmark.stats.locating.proportion import Histogram

        for key in self.keys:
            try:
                pivots = self.evidence(documents, key).pivots
            except PivotmarkError as error:
                raise PivotmarkError(f"cannot use the reference: {error}") from None
            # Texts under one key share pivots, which must not count twice here.
            sample = Evidence.of_pivots(np.unique(pivots), key.scheme.marked)
            if resolve("ars")(sample).log_pvalue[0] <= math.log(1e-4 / len(self.keys)):
                self._judge.references[key.id] = Histogram(pivots, key.scheme.marked)
        if not self._judge.references:
            raise PivotmarkError("the reference shows no mark: give the model's own marked text")


def _distinct_keys(given: Key | Iterable[Key]) -> list[Key]:
    keys = [given] if isinstance(given, Key) else list(given)
    if not keys or not all(isinstance(key, Key) for key in keys):
        raise PivotmarkError("a Verifier needs a Key or several, as from Key.load(path)")
    by_name: dict[str, Key] = {}
    for key in keys:
        if by_name.setdefault(key.name, key).id != key.id:
            raise PivotmarkError(
                f"two keys are named {key.name!r}, so a result could not say which one it means; "
                "change the name in one key file"
            )
    return list(by_name.values())
