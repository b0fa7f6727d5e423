"""What a reader is given, and the limit that all readers share."""

import hashlib
import io
from typing import Any, BinaryIO

from pivotmark.errors import PivotmarkError

MAX_BYTES = 100_000_000  # a file, or a row of JSON Lines; ten million tokens take about half
TOO_LARGE = f"larger than the limit of {MAX_BYTES // 10**6} MB"
_HEAD_BYTES = 1024


class Source:
    """A named stream of bytes, to be taken once: `whole` or `streamed`."""

    def __init__(self, name: str, stream: BinaryIO, column: str | None = None) -> None:
        self.name = name
        self.column = column
        self.sha256: str | None = None  # known once the bytes are taken, unless a pipe streams
        self.head = stream.read(_HEAD_BYTES)
        self._rest = stream

    def whole(self) -> bytes:
        data = self.head + self._rest.read(MAX_BYTES + 1 - len(self.head))
        if len(data) > MAX_BYTES:
            raise PivotmarkError(f"the file is {TOO_LARGE}; split it, or use JSON Lines")
        self.sha256 = hashlib.sha256(data).hexdigest()
        return data

    def streamed(self) -> BinaryIO:
        if self._rest.seekable():
            start, digest = self._rest.tell(), hashlib.sha256(self.head)
            while block := self._rest.read(1 << 20):
                digest.update(block)
            self._rest.seek(start)
            self.sha256 = digest.hexdigest()
        return io.BufferedReader(_Rejoined(self.head, self._rest))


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
