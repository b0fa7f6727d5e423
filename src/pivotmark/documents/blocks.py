"""A file as blocks of rows. Cutting is cheap and serial; whoever gets a block parses it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from pivotmark.documents.columns import Columns
from pivotmark.documents.document import Document

Numbered = Iterator[tuple[int | None, Document]]  # each with the number of its row


class Block(Protocol):
    file: str
    size: int  # in bytes

    def documents(self, columns: Columns) -> Numbered: ...


@dataclass(slots=True)
class Failure:
    """A file, or the rest of one, that gave no rows."""

    file: str
    error: str
    size: int = 0

    def documents(self, columns: Columns) -> Numbered:
        yield None, Document(id=self.file, error=self.error)


def documents_of(blocks: Iterable[Block], columns: Columns) -> Iterator[Document]:
    return (document for block in blocks for _, document in block.documents(columns))


def first_line(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error).partition("\n")[0]
