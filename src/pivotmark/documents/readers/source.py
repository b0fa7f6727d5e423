"""What a reader is given."""

import hashlib
import io
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO

from pivotmark.documents.limits import MAX_BYTES, MAX_DEPTH, TOO_LARGE, Budget
from pivotmark.errors import PivotmarkError

if TYPE_CHECKING:
    from pivotmark.documents.package import Package

HEAD_BYTES = 1024


class Source:
    """A named stream of bytes, to be taken in one way: `whole`, `streamed`, or as a `package`."""

    def __init__(
        self,
        name: str,
        stream: BinaryIO,
        column: str | None = None,
        within: "Source | None" = None,
    ) -> None:
        self.name = name
        self.column = column
        self.depth: int = within.depth + 1 if within else 0
        if self.depth > MAX_DEPTH:
            raise PivotmarkError(f"files are nested past the limit of {MAX_DEPTH}; unpack them")
        self.budget: Budget = within.budget if within else Budget(_size(stream))
        self.sha256: str | None = None  # known once the bytes are taken, unless a pipe streams
        self._start = stream.tell() if stream.seekable() else None
        self.head = stream.read(HEAD_BYTES)
        self._rest = stream
        self._whole: bytes | None = None

    def whole(self) -> bytes:
        if self._whole is None:
            if self._start is not None:
                self._rest.seek(self._start + len(self.head))
            data = self.head + self._rest.read(MAX_BYTES + 1 - len(self.head))
            if len(data) > MAX_BYTES:
                raise PivotmarkError(f"the file is {TOO_LARGE}; split it, or use JSON Lines")
            self._whole, self.sha256 = data, hashlib.sha256(data).hexdigest()
        return self._whole

    def streamed(self) -> BinaryIO:
        if self._start is not None:
            return self.seekable()
        return io.BufferedReader(_Rejoined(self.head, self._rest))

    def seekable(self) -> BinaryIO:
        """The file at its start. Only one that comes down a pipe is held in memory."""
        if self._start is None:
            return io.BytesIO(self.whole())
        self._rest.seek(self._start)
        digest = hashlib.sha256()
        while block := self._rest.read(1 << 20):
            digest.update(block)
        self.sha256 = digest.hexdigest()
        self._rest.seek(self._start)
        return self._rest

    @cached_property
    def package(self) -> "Package":
        """The members of a file in any format that is built on ZIP."""
        from pivotmark.documents.package import Package

        return Package(self.seekable(), self.budget)


def _size(stream: BinaryIO) -> int:
    if not stream.seekable():
        return MAX_BYTES
    start, end = stream.tell(), stream.seek(0, io.SEEK_END)
    stream.seek(start)
    return end - start


class _Rejoined(io.RawIOBase):
    """A stream with its head put back, since a pipe cannot be rewound."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # Not readinto1, which may wait on a pipe although it already holds bytes.
        data = self._head.read(len(buffer)) or self._rest.read1(len(buffer))
        buffer[: len(data)] = data
        return len(data)
