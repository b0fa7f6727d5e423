"""What a reader is given."""

import hashlib
import io
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, BinaryIO

from pivotmark.documents.columns import Columns
from pivotmark.documents.limits import MAX_BYTES, MAX_DEPTH, TOO_LARGE, Budget
from pivotmark.errors import PivotmarkError

if TYPE_CHECKING:
    from pivotmark.documents.package import Package

HEAD_BYTES = 1024
_BUFFER = 1 << 18


class InputFile:
    """A named stream of bytes, to be taken in one way: `whole`, `streamed`, or as a `package`."""

    def __init__(
        self,
        name: str,
        stream: BinaryIO,
        columns: Columns | None = None,
        within: "InputFile | None" = None,
        head: bytes | None = None,  # what was already taken from a pipe
    ) -> None:
        self.name = name
        self.columns = columns or Columns()
        self.depth: int = within.depth + 1 if within else 0
        if self.depth > MAX_DEPTH:
            raise PivotmarkError(f"files are nested past the limit of {MAX_DEPTH}; unpack them")
        self.budget: Budget = within.budget if within else Budget(_size(stream))
        self._start = stream.tell() if stream.seekable() else None
        self.head = stream.read(HEAD_BYTES) if head is None else head
        self._rest, self._within = stream, within
        self._whole: bytes | None = None

    def peek_lines(self, count: int) -> list[bytes]:
        """Up to so many of the first lines. They stay to be read."""
        while self.head.count(b"\n") < count and len(self.head) <= MAX_BYTES:
            if not (more := self._rest.readline(MAX_BYTES + 1 - len(self.head))):
                break
            self.head += more
        return list(islice(io.BytesIO(self.head), count))

    def whole(self) -> bytes:
        if self._whole is None:
            if self._start is not None:
                self._rest.seek(self._start + len(self.head))
            data = self.head + self._rest.read(MAX_BYTES + 1 - len(self.head))
            if len(data) > MAX_BYTES:
                raise PivotmarkError(f"the file is {TOO_LARGE}; split it, or use JSON Lines")
            self._whole = data
        return self._whole

    def streamed(self) -> BinaryIO:
        """The bytes from the start. Closing the stream leaves the file open."""
        return io.BufferedReader(_Rejoined(self.head, self._rest), _BUFFER)

    def seekable(self) -> BinaryIO:
        """The file at its start. Only one that comes down a pipe is held in memory."""
        if self._start is None:
            return io.BytesIO(self.whole())
        self._rest.seek(self._start)
        return self._rest

    @cached_property
    def package(self) -> "Package":
        """The members of a file in any format that is built on ZIP."""
        from pivotmark.documents.package import Package

        return Package(self.seekable(), self.budget)

    @cached_property
    def sha256(self) -> str | None:
        """Of the file as it is stored. None for a pipe that streams."""
        if self._start is None and self._within:  # it is being unpacked
            return self._within.sha256
        if self._whole is not None:
            return hashlib.sha256(self._whole).hexdigest()
        if self._start is None:
            return None
        position, file, digest = self._rest.tell(), self.seekable(), hashlib.sha256()
        while block := file.read(1 << 20):
            digest.update(block)
        file.seek(position)
        return digest.hexdigest()

    @property
    def sha256_if_held(self) -> str | None:
        """A file that is refused is not read to its end only to be named."""
        return None if self._whole is None else self.sha256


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
