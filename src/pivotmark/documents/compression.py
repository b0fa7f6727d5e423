"""A file packed with gzip, zstd or bzip2, unpacked as it is read."""

import io
import re
from typing import Any

from pivotmark.documents.limits import Budget
from pivotmark.documents.readers.source import InputFile

_CODECS = {
    rb"\x1f\x8b\x08": "gzip",
    rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18": "zstd",
    rb"BZh[1-9]1AY&SY": "bz2",
}
_BUFFER = 1 << 13  # the read that meets a cut-off end is lost whole


def unpacked(source: InputFile) -> InputFile:
    """The source itself, if it is not packed."""
    if not (codec := codec_of(source.head)):
        return source
    stream = io.BufferedReader(_Unpacking(source, codec), _BUFFER)
    return unpacked(InputFile(source.name, stream, source.columns, source))


def codec_of(head: bytes) -> str | None:
    return next((codec for start, codec in _CODECS.items() if re.match(start, head)), None)


class _Unpacking(io.RawIOBase):
    def __init__(self, source: InputFile, codec: str) -> None:
        import pyarrow as pa

        self._stream = pa.input_stream(source.streamed(), codec)
        self._budget: Budget = source.budget

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._stream.readinto(memoryview(buffer)[:_BUFFER])
        self._budget.spend(size=size)
        return size
