"""A caller's documents, checked and in batches, ready to become rows in any unit."""

import contextlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from pivotmark.arrays import TokenIds
from pivotmark.documents.document import Document
from pivotmark.errors import PivotmarkError
from pivotmark.jit import expect_work, interpretable, kernel
from pivotmark.units.batch import TokenBatch
from pivotmark.units.repair import Reading
from pivotmark.units.unit import Unit
from pivotmark.verify.rows import Rows

MOST_TOKENS = 50_000_000
MOST_CHARACTERS = 200_000_000
_BATCH_DOCUMENTS = 1024
# In tokens. A large batch is a little faster, where nobody waits for its first result.
SMALL_BATCH, LARGE_BATCH = 1 << 16, 1 << 18
_CHARACTERS_PER_TOKEN = 4
_LONG = 1 << 21  # characters; a longer text's readings are held in memory one at a time

Checkable = str | Sequence[int] | Document


class Prepared:
    """One batch; all by document index. Ids may lie below `id_limit`, which is 0 if none may."""

    def __init__(self, documents: list[Document], id_limit: int, *, repair: bool) -> None:
        self.documents, self._id_limit, self._repair = documents, id_limit, repair
        self.errors: dict[int, str] = {}
        self.findings: dict[int, dict[str, int]] = {}
        self._texts: dict[int, str] = {}
        packed: dict[int, bytes] = {}
        for index, document in enumerate(documents):
            if document.findings:
                self.findings[index] = dict(document.findings)
            try:
                if document.error:
                    self.errors[index] = document.error
                elif document.text is None and document.ids is not None:
                    packed[index] = _packed_ids(document.ids)
                else:
                    self._texts[index] = _checked(document.text)
            except PivotmarkError as error:
                self.errors[index] = str(error)
        self._ids = self._within_limit(packed) if packed else None

    def rows(self, unit: Unit) -> Iterator[Rows]:
        """Every reading of every sound document; the one as given comes before its others."""
        if self._ids and unit.takes_ids:
            given, batch = self._ids
            yield Rows(batch, given, [None] * len(given), unit)
        spelt: dict[int, TokenIds] = {}
        owners, together = [], []
        for owner, text in self._texts.items():
            if (ids := self._ids_that_spell(owner, unit)) is not None:
                spelt[owner] = ids
            elif len(text) > unit.most_characters:
                self.errors[owner] = (
                    f"the text is over the limit of {unit.most_characters:,} characters for a mark "
                    f"on {unit.name}s, and no other mark was found; check it in parts"
                )
            elif len(text) > _LONG:
                yield from (_text_rows([owner], [one], unit) for one in self._readings(owner, unit))
            else:
                together += (readings := self._readings(owner, unit))
                owners += [owner] * len(readings)
        if together:
            yield _text_rows(owners, together, unit)
        if spelt:
            readings = [Reading.as_given(self._texts[owner]) for owner in spelt]
            yield Rows(TokenBatch.of(list(spelt.values())), list(spelt), readings, unit)

    def in_order(self, unit: Unit) -> Rows:
        """Row i is the one reading of document i. A bad document is an error."""
        every = list(self.rows(unit))
        found = {
            owner: (rows.batch[row], rows.readings[row])
            for rows in every
            for row, owner in enumerate(rows.owners)
        }
        if self.errors:
            raise PivotmarkError(next(iter(self.errors.values())))
        owners = sorted(found)
        if len(every) == 1 and every[0].owners == owners:
            return every[0]
        batch = TokenBatch.of([found[owner][0] for owner in owners])
        return Rows(batch, owners, [found[owner][1] for owner in owners], unit)

    def _readings(self, owner: int, unit: Unit) -> list[Reading]:
        if not self._repair:
            return [Reading.as_given(self._texts[owner])]
        readings, findings = unit.examine(self._texts[owner])
        if findings:
            self.findings.setdefault(owner, {}).update(findings)
        return readings

    def _ids_that_spell(self, owner: int, unit: Unit) -> TokenIds | None:
        """A writer's own ids know better than a tokenizer how it split the text."""
        given = self.documents[owner].ids
        if given is not None and unit.takes_ids:
            with contextlib.suppress(PivotmarkError):  # the verdict is about the text
                if unit.spells(ids := checked_ids(given, self._id_limit), self._texts[owner]):
                    return ids
        return None

    def _within_limit(self, packed: dict[int, bytes]) -> tuple[list[int], TokenBatch] | None:
        ids = np.frombuffer(bytearray().join(packed.values()), np.uint32)
        batch = TokenBatch.with_lengths(ids, [len(row) // 4 for row in packed.values()])
        if ids.max(initial=0) < self._id_limit:
            return list(packed), batch
        for row, owner in enumerate(list(packed)):
            if (largest := batch[row].max(initial=0)) >= self._id_limit:
                self.errors[owner] = _outside(largest, self._id_limit)
                del packed[owner]
        return self._within_limit(packed) if packed else None


def _text_rows(owners: list[int], readings: list[Reading], unit: Unit) -> Rows:
    return Rows(unit.encode([reading.text for reading in readings]), owners, readings, unit)


def in_batches(
    given: Iterable[Checkable], key_count: int = 1, tokens: int = SMALL_BATCH
) -> Iterator[list[Document]]:
    if isinstance(given, str | bytes | Document):
        raise PivotmarkError("expected several documents; use `check` for one")
    batch: list[Document] = []
    size = 0
    for item in given:
        document = _as_document(item)
        batch.append(document)
        if isinstance(document.text, str):
            size += len(document.text) // _CHARACTERS_PER_TOKEN
        elif document.ids is not None and hasattr(document.ids, "__len__"):
            size += len(document.ids)
        if size >= tokens or len(batch) >= _BATCH_DOCUMENTS:
            expect_work(size * key_count)
            yield batch
            batch, size = [], 0
    if batch:
        expect_work(size * key_count)
        yield batch


def _as_document(item: Any) -> Document:
    if isinstance(item, Document):
        return item
    if isinstance(item, str):
        return Document(item)
    if isinstance(item, (bytes, dict)) or not hasattr(item, "__len__"):
        return Document(error=f"expected text, token ids or a Document, not {type(item).__name__}")
    return Document(None, item)


def _checked(text: Any) -> str:
    if not isinstance(text, str):
        raise PivotmarkError("the document has neither text nor token ids")
    if len(text) > MOST_CHARACTERS:
        raise PivotmarkError(f"the text is over the limit of {MOST_CHARACTERS:,} characters")
    return text


def checked_ids(given: Any, id_limit: int) -> TokenIds:
    ids = np.frombuffer(bytearray(_packed_ids(given)), np.uint32)
    if (largest := ids.max(initial=0)) >= id_limit:
        raise PivotmarkError(_outside(largest, id_limit))
    return ids


def _outside(token: int, id_limit: int) -> str:
    if not id_limit:
        return "this key marks words, not tokens: give the text in place of token ids"
    return f"token id {token} is outside the key's vocabulary of {id_limit} tokens"


def _packed_ids(ids: Any) -> bytes:
    """The ids as native uint32, by the fastest route that also checks them."""
    try:
        if len(ids) > MOST_TOKENS:
            raise PivotmarkError(f"the document is over the limit of {MOST_TOKENS:,} tokens")
        if isinstance(ids, (list, tuple)):
            (packed := array("I")).fromlist(ids if isinstance(ids, list) else list(ids))
            return packed.tobytes()
        given = np.asarray(ids.cpu() if hasattr(ids, "cpu") else ids)
        if given.ndim == 1 and not given.size:
            return b""
        if given.ndim == 1 and given.dtype.kind in "iu" and not _overflows(given):
            return given.astype(np.uint32).tobytes()
    except (OverflowError, TypeError):
        pass
    raise PivotmarkError("ids must be one flat list of whole numbers within the vocabulary")


@interpretable
@kernel
def _overflows(ids: Any) -> bool:
    outside = False
    for index in range(len(ids)):
        outside |= np.int64(ids[index]) >> 32 != 0
    return outside
