"""Documents as rows of token ids: one row for each reading that will be tested."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pivotmark.arrays import Ints, TokenIds
from pivotmark.documents.document import Document
from pivotmark.errors import PivotmarkError
from pivotmark.jit import kernel
from pivotmark.units.batch import TokenBatch
from pivotmark.units.repair import Reading, examine
from pivotmark.units.tokens import Tokenizer

MOST_TOKENS = 50_000_000
MOST_CHARACTERS = 200_000_000
_BATCH_TOKENS, _BATCH_DOCUMENTS = 1 << 16, 1024  # small enough to stay in the processor's cache
_CHARACTERS_PER_TOKEN = 4
_LONG = 1 << 21  # characters; a longer text's readings are held in memory one at a time

Checkable = str | Sequence[int] | Document


@dataclass(slots=True)
class Rows:
    batch: TokenBatch
    owners: list[int]  # each row's document
    readings: Sequence[Reading | None]  # None for a document given as ids
    tokenizer: Tokenizer

    def offsets(self, row: int, tokens: Ints) -> Ints:
        """Rising token indices of a row, as places in the document as it was given."""
        reading = self.readings[row]
        if reading is None:
            return tokens
        return reading.to_original(
            self.tokenizer.pieces.offsets(reading.text, self.batch[row], tokens)
        )

    def places(self, row: int, text: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Token spans of a row as characters of its `text`, without white space at their ends."""
        edges = self.offsets(row, np.array(spans, np.int64).ravel()).tolist()
        places = []
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            while start < end - 1 and text[start].isspace():
                start += 1
            while start < end - 1 and text[end - 1].isspace():
                end -= 1
            places.append((start, end))
        return places

    def only(self, owners: set[int]) -> "Rows":
        """The rows of these documents."""
        kept = [row for row, owner in enumerate(self.owners) if owner in owners]
        if len(kept) == len(self.owners):
            return self
        return Rows(
            TokenBatch.of([self.batch[row] for row in kept]),
            [self.owners[row] for row in kept],
            [self.readings[row] for row in kept],
            self.tokenizer,
        )


class Prepared:
    """A batch of documents, checked and read but not yet tokenized; all by document index."""

    def __init__(self, documents: list[Document], *, repair: bool) -> None:
        self.documents = documents
        self.errors: dict[int, str] = {}
        self.findings: dict[int, dict[str, int]] = {}
        self._packed: dict[int, bytes] = {}
        self._readings: dict[int, list[Reading]] = {}
        for index, document in enumerate(documents):
            try:
                if document.error:
                    self.errors[index] = document.error
                elif document.ids is not None:
                    self._packed[index] = _packed_ids(document.ids)
                elif repair:
                    self._readings[index], self.findings[index] = examine(_checked(document.text))
                else:
                    self._readings[index] = [Reading.as_given(_checked(document.text))]
            except PivotmarkError as error:
                self.errors[index] = str(error)

    def rows(self, tokenizer: Tokenizer, id_limit: int) -> Iterator[Rows]:
        """Every reading of every sound document; the one as given comes before its others."""
        if self._packed:
            yield self._id_rows(self._packed, tokenizer, id_limit)
        together: list[tuple[int, Reading]] = []
        for owner, readings in self._readings.items():
            if len(readings[0].given) > _LONG:
                yield from (_text_rows([(owner, reading)], tokenizer) for reading in readings)
            else:
                together += [(owner, reading) for reading in readings]
        if together:
            yield _text_rows(together, tokenizer)

    def keep_reading(self, repairs: tuple[str, ...]) -> None:
        for readings in self._readings.values():
            readings[:] = [reading for reading in readings if reading.repairs == repairs][:1]

    def in_order(self, tokenizer: Tokenizer, id_limit: int) -> Rows:
        """Row i is the one reading of document i. A bad document is an error."""
        found = {
            owner: (rows.batch[row], rows.readings[row])
            for rows in self.rows(tokenizer, id_limit)
            for row, owner in enumerate(rows.owners)
        }
        if self.errors:
            raise PivotmarkError(next(iter(self.errors.values())))
        owners = sorted(found)
        batch = TokenBatch.of([found[owner][0] for owner in owners])
        return Rows(batch, owners, [found[owner][1] for owner in owners], tokenizer)

    def _id_rows(self, packed: dict[int, bytes], tokenizer: Tokenizer, id_limit: int) -> Rows:
        ids = np.frombuffer(bytearray().join(packed.values()), np.uint32)
        batch = TokenBatch.with_lengths(ids, [len(row) // 4 for row in packed.values()])
        if ids.max(initial=0) < id_limit:
            return Rows(batch, list(packed), [None] * len(packed), tokenizer)
        sound = {}
        for row, owner in enumerate(packed):
            if (largest := batch[row].max(initial=0)) < id_limit:
                sound[owner] = packed[owner]
            else:
                self.errors[owner] = _outside(largest, id_limit)
        return self._id_rows(sound, tokenizer, id_limit)


def _text_rows(chosen: list[tuple[int, Reading]], tokenizer: Tokenizer) -> Rows:
    owners, readings = zip(*chosen, strict=True)
    batch = tokenizer.encode([reading.text for reading in readings])
    return Rows(batch, list(owners), readings, tokenizer)


def in_batches(given: Iterable[Checkable]) -> Iterator[list[Document]]:
    if isinstance(given, str | bytes | Document):
        raise PivotmarkError("expected several documents; use `check` for one")
    batch: list[Document] = []
    size = 0
    for item in given:
        document = _as_document(item)
        batch.append(document)
        if document.ids is not None:
            size += len(document.ids) if hasattr(document.ids, "__len__") else 0
        elif isinstance(document.text, str):
            size += len(document.text) // _CHARACTERS_PER_TOKEN
        if size >= _BATCH_TOKENS or len(batch) >= _BATCH_DOCUMENTS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _as_document(item: Any) -> Document:
    if isinstance(item, Document):
        return item
    if isinstance(item, str):
        return Document(item)
    if isinstance(item, bytes | dict) or not hasattr(item, "__len__"):
        return Document(error=f"expected text, token ids or a Document, not {type(item).__name__}")
    return Document(None, item)


def _checked(text: Any) -> str:
    if not isinstance(text, str):
        raise PivotmarkError("the document has neither text nor token ids")
    if len(text) > MOST_CHARACTERS:
        raise PivotmarkError(f"the text is over the limit of {MOST_CHARACTERS:,} characters")
    return text


def checked_ids(given: Any, id_limit: int) -> TokenIds:
    ids = np.frombuffer(_packed_ids(given), np.uint32)
    if (largest := ids.max(initial=0)) >= id_limit:
        raise PivotmarkError(_outside(largest, id_limit))
    return ids


def _outside(token: int, id_limit: int) -> str:
    return f"token id {token} is outside the key's vocabulary of {id_limit} tokens"


def _packed_ids(ids: Any) -> bytes:
    """The ids as native uint32, by the fastest route that also checks them."""
    try:
        if len(ids) > MOST_TOKENS:
            raise PivotmarkError(f"the document is over the limit of {MOST_TOKENS:,} tokens")
        if isinstance(ids, list | tuple):
            return struct.pack(f"{len(ids)}I", *ids)
        array = np.asarray(ids.cpu() if hasattr(ids, "cpu") else ids)
        if array.ndim == 1 and not array.size:
            return b""
        if array.ndim == 1 and array.dtype.kind in "iu" and not _overflows(array):
            return array.astype(np.uint32).tobytes()
    except (struct.error, TypeError):
        pass
    raise PivotmarkError("ids must be one flat list of whole numbers within the vocabulary")


@kernel
def _overflows(ids: Any) -> bool:
    outside = False
    for index in range(len(ids)):
        outside |= np.int64(ids[index]) >> 32 != 0
    return outside
