"""The verifier: each way to hand it documents and get results."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from pivotmark.documents.document import Document
from pivotmark.errors import PivotmarkError
from pivotmark.keys.key import Key
from pivotmark.stats.evidence import Evidence
from pivotmark.verify.decide import unread_error
from pivotmark.verify.guard import Guard
from pivotmark.verify.overlap.cut import Cut
from pivotmark.verify.prepared import LARGE_BATCH, SMALL_BATCH, Checkable, Prepared, in_batches
from pivotmark.verify.result import Result
from pivotmark.verify.scorer import Scorer, by_unit
from pivotmark.verify.together import ROUND, Rounds

if TYPE_CHECKING:
    from pivotmark.verify.overlap.comparer import Comparer
    from pivotmark.verify.overlap.own_text import Look
    from pivotmark.verify.stream import Stream


class Verifier:
    """Checks documents for the mark of one key, or of any of several. Threads can share it.

    The chance that a document which owes nothing to the keys is "detected" is at most `alpha`,
    over all keys and readings together. `assist` names a small model that weighs what is in doubt,
    and `upstream` is the URL of a server that runs it. `reference` is a sample of the model's own
    marked text, which tells how much of a passage survived editing; `repair` also tries the text
    with the damage of saving and pasting undone.
    `exclude` is supplied text, such as an assignment, whose quotations are left out of the check.
    A pickle of it, as a process pool makes, holds the keys.
    """

    def __init__(
        self,
        key: Key | Iterable[Key],
        *,
        test: str = "auto",
        alpha: float = 1e-4,
        assist: str | None = None,
        upstream: str | None = None,
        reference: Iterable[Checkable] | None = None,
        repair: bool = True,
        exclude: Checkable | Iterable[Checkable] = (),
    ) -> None:
        self.keys = _distinct_keys(key)
        self.guard = Guard(self.keys)
        if not 0 < alpha < 1:
            raise PivotmarkError("alpha is a chance of false alarm: above 0 and below 1")
        self.test, self.alpha, self.assist = test, alpha, assist
        self.repair = repair
        self._scorer = Scorer(self.keys, test, alpha)
        self.reads_meaning = any(each.layer for each in self.keys)  # which is far slower
        # An id that one key's vocabulary lacks is only an unmarked token to that key.
        self._id_limit = max(each.id_limit for each in self.keys)
        if reference is not None:  # first, since only its pivots count
            sample = list(reference)
            self._scorer.learn_reference(lambda key: self.evidence(sample, key).pivots)
        if assist or upstream:
            self.assist = self._scorer.load_assistant(assist, upstream, self.guard.to_send)
        self.excluded: list[Document] = []
        self._comparer: Comparer | None = None
        self._exclude(exclude)

    def excluding(self, sources: Checkable | Iterable[Checkable]) -> "Verifier":
        """A copy, cheap to make, that leaves these texts out as well."""
        other = copy.copy(self)
        other._exclude(sources)
        return other

    @property
    def comparer(self) -> "Comparer":
        if self._comparer is None:
            from pivotmark.verify.overlap.comparer import Comparer

            units = [key.unit for key, *_ in self._scorer.keys_by_unit]
            self._comparer = Comparer(units, self.excluded)
        return self._comparer

    def check(self, document: Checkable) -> Result:
        """One text, list of token ids or `Document`. Bad input raises `PivotmarkError`."""
        (result,) = self._check(next(self._batches([document])), keep_trials=True)
        if result.error:
            raise PivotmarkError(result.error)
        return result

    def check_many(self, documents: Iterable[Checkable]) -> list[Result]:
        """Results in order; a bad document gets the verdict "error" and the rest go on."""
        tokens = SMALL_BATCH if self._scorer.assistant else LARGE_BATCH
        batches = in_batches(documents, len(self.keys), tokens)
        checked = (self._check(batch, keep_trials=False) for batch in batches)
        return list(chain.from_iterable(checked))

    def check_each(self, documents: Iterable[Checkable]) -> Iterator[tuple[Document, Result]]:
        """Like `check_many`, one batch at a time, for showing.

        Secrets in the text are masked, and each result keeps the evidence that a report plots.
        """
        for batch in self._batches(documents):
            results = self._check(batch, keep_trials=True)
            yield from zip(map(self.guard.to_show, batch), results, strict=True)

    def check_together(
        self, documents: Iterable[Checkable], *, keep_evidence: bool = False, at_once: int = ROUND
    ) -> Iterator[tuple[Document, Result]]:
        """Like `check_each`, and a detection that lies in text which others hold too says so.

        About `at_once` tokens are held and compared; of earlier ones, a bounded memory remains.
        `keep_evidence` spares a report the work of finding it again.
        """
        checked = (
            zip(batch, self._check(batch, keep_trials=keep_evidence), strict=True)
            for batch in self._batches(documents)
        )
        for document, result in Rounds(self, at_once).compared(chain.from_iterable(checked)):
            yield self.guard.to_show(document), result

    def second_looks(
        self, looks: Sequence[tuple[Document, "Look"]]
    ) -> Iterator[dict[str, Any] | None]:
        """For each detected document that shares text, the fields of its result that say so."""
        from pivotmark.verify.overlap.own_text import shared_fields

        rest = (look for _, look in looks)
        for batch in self._batches(document for document, _ in looks):
            paired = list(zip(batch, rest, strict=False))
            found = [self.comparer.shared(document, look.held) for document, look in paired]
            cuts = {index: cut for index, (cut, _, _) in enumerate(found)}
            results = self._check(batch, keep_trials=False, cuts=cuts)
            for (_, look), (_, places, shared), own in zip(paired, found, results, strict=True):
                yield shared_fields(look, places, shared, own, self.alpha)

    def stream(self) -> "Stream":
        """A watch over one growing text, whose result may be read after every chunk.

        It has a test of its own, and reads the text as given. Of a key on meaning it watches the
        mark on words alone.
        """
        from pivotmark.verify.stream import Stream

        if self._scorer.assistant is not None:
            raise PivotmarkError("a stream takes no assisting model; use a Verifier without one")
        if self.excluded:
            raise PivotmarkError("a stream cannot exclude text; use a Verifier without `exclude`")
        return Stream(by_unit(key.layers[0] for key in self.keys), self.alpha, self._id_limit)

    def evidence(self, documents: Iterable[Checkable], key: Key | None = None) -> Evidence:
        """The pivots of texts as given, or of lists of ids, under the first key or `key`."""
        key = key or self.keys[0]
        every = list(map(self.guard.to_check, chain.from_iterable(in_batches(documents))))
        rows = Prepared(every, key.id_limit, repair=False).in_order(key.unit)
        return self._scorer.evidence(key, rows, every, whole=True)

    def _batches(self, documents: Iterable[Checkable]) -> Iterator[list[Document]]:
        return in_batches(documents, len(self.keys))

    def _check(
        self, documents: list[Document], *, keep_trials: bool, cuts: Mapping[int, Cut] | None = None
    ) -> Iterator[Result]:
        documents = list(map(self.guard.to_check, documents))
        prepared = Prepared(documents, self._id_limit, repair=self.repair)
        if cuts is None and self.excluded:
            sound = [index for index in range(len(documents)) if index not in prepared.errors]
            found = self.comparer.excluded([documents[index] for index in sound])
            cuts = {sound[row]: cut for row, cut in found.items()}
        cuts = cuts or {}
        if cuts:
            rests = [cuts[n].rest if n in cuts else each for n, each in enumerate(documents)]
            prepared = Prepared(rests, self._id_limit, repair=self.repair)
        return self._scorer.decision(prepared, cuts).results(cuts, keep_trials=keep_trials)

    def _exclude(self, sources: Checkable | Iterable[Checkable]) -> None:
        given: Any = [sources] if isinstance(sources, str | Document) else sources
        documents = list(map(self.guard.to_check, chain.from_iterable(self._batches(given))))
        errors = Prepared(documents, self._id_limit, repair=False).errors
        for index, document in enumerate(documents):
            name = "a text" if document.id is None else document.id
            if index in errors:
                raise PivotmarkError(f"cannot exclude {name}: {errors[index]}")
            if unread_error(document):
                parts = "; ".join(part.what for part in document.unread[:3])
                raise PivotmarkError(f"cannot exclude {name}: a part could not be read: {parts}")
        if documents:
            self.excluded, self._comparer = [*self.excluded, *documents], None
            _ = self.comparer  # a useless source is refused now, not at the first document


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
