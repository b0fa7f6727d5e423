"""Parts: what a worker checks at a time, and what a rerun need not check again."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pivotmark.documents.blocks import Block
from pivotmark.documents.columns import Columns
from pivotmark.keys.key import Key
from pivotmark.scan.blocks import read_blocks
from pivotmark.scan.corpus import Unit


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

    @property
    def columns(self) -> Columns:
        return Columns.of(self.column, self.id_column)


class Label(NamedTuple):
    unit: int
    number: int
    last: bool  # of its unit


class Part(NamedTuple):
    label: Label
    blocks: list[Block]


class Checked(NamedTuple):
    label: Label
    rows: bytes  # an Arrow stream


class Pending(NamedTuple):
    """A unit, with the numbers of its parts that an earlier run finished."""

    unit: Unit
    done: Collection[int]


def read_parts(job: Job, pending: Pending) -> Iterator[Part]:
    """The parts left to do. The cuts depend on the input alone, never on who reads it."""
    unit, number, size = pending.unit, 0, 0
    blocks: list[Block] = []
    for file in unit.files:
        for block in read_blocks(file, job.columns, job.part_bytes):
            if size >= job.part_bytes:
                file.require_unchanged()
                if number not in pending.done:
                    yield Part(Label(unit.number, number, False), blocks)
                blocks, number, size = [], number + 1, 0
            blocks.append(block)
            size += block.size
        file.require_unchanged()
    if number not in pending.done:
        yield Part(Label(unit.number, number, True), blocks)
