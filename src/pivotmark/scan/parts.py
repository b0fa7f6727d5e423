"""Parts: what a worker checks at a time, and what a rerun need not check again."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pivotmark.documents.blocks import Block
from pivotmark.documents.columns import Columns
from pivotmark.documents.document import Document
from pivotmark.documents.readers.jsonl import Lines
from pivotmark.keys.key import Key
from pivotmark.scan.blocks import StoredLines, read_blocks
from pivotmark.scan.corpus import Bundle


@dataclass(frozen=True, slots=True)
class Job:
    """All that decides a scan's rows, apart from its input."""

    keys: tuple[Key, ...]
    test: str = "auto"
    alpha: float = 1e-4
    repair: bool = True
    column: str | tuple[str, ...] | None = None
    part_bytes: int = 4 << 20
    id_column: str | None = None
    exclude: tuple[Document, ...] = field(default=(), repr=False)

    @property
    def columns(self) -> Columns:
        return Columns.of(self.column, self.id_column)


class Label(NamedTuple):
    bundle: int
    number: int
    last: bool  # of its bundle


class Looks(NamedTuple):
    """A part's documents that share text. No other file or row need be read again."""

    files: set[str]
    rows: set[int]
    indices: list[int]  # in the part, of every document with one of these files and rows
    packed: bytes  # a `Look` for some of those indices


class Part(NamedTuple):
    label: Label
    blocks: list[Block]
    looks: Looks | None = None  # on a second reading


class Checked(NamedTuple):
    label: Label
    rows: bytes  # an Arrow stream


class Pending(NamedTuple):
    """A bundle, with the numbers of its parts that an earlier run finished."""

    bundle: Bundle
    done: Collection[int]
    looks: Mapping[int, Looks] | None = None  # on a second reading: the only parts to do

    def part(self, number: int, blocks: list[Block], *, last: bool) -> Iterator[Part]:
        """The part, if it is to be done."""
        label = Label(self.bundle.number, number, last)
        if self.looks is None and number not in self.done:
            yield Part(label, blocks)
        elif self.looks and (looks := self.looks.get(number)):
            blocks = [
                b.only(looks.rows) if isinstance(b, Lines | StoredLines) else b for b in blocks
            ]
            yield Part(label, blocks, looks)


def read_parts(job: Job, pending: Pending, *, held: bool = False) -> Iterator[Part]:
    """The parts left to do. The cuts depend on the input alone, never on who reads it."""
    bundle, number, size = pending.bundle, 0, 0
    blocks: list[Block] = []
    final = max(pending.looks) if pending.looks else None
    for file in bundle.files:
        for block in read_blocks(file, job.columns, job.part_bytes, held=held):
            if size >= job.part_bytes:
                file.require_unchanged()
                yield from pending.part(number, blocks, last=False)
                if number == final:
                    return
                blocks, number, size = [], number + 1, 0
            blocks.append(block)
            size += block.size
        file.require_unchanged()
    yield from pending.part(number, blocks, last=True)
