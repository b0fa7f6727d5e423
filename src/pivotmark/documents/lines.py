"""The lines of a file that may be too large to hold, as UTF-8."""

import codecs
import io
import json
from collections.abc import Callable, Iterator

from pivotmark.documents.limits import MAX_BYTES
from pivotmark.documents.readers.source import InputFile


def utf8_lines(source: InputFile) -> Iterator[bytes | None]:
    """Each line with its end, as soon as it is whole. None stands for one over the limit."""
    return limited_lines(_line_reader(source))


def limited_lines(readline: Callable[[int], bytes]) -> Iterator[bytes | None]:
    while line := readline(MAX_BYTES + 1):
        if len(line) <= MAX_BYTES:
            yield line
        else:
            while line and not line.endswith(b"\n"):
                line = readline(1 << 20)
            yield None


def without_bom(line: bytes) -> bytes:
    """Files that were joined keep theirs, so any line may have one."""
    return line.removeprefix(codecs.BOM_UTF8)


def is_plain_utf8(source: InputFile) -> bool:
    """Not UTF-16, and without the lone carriage returns of old Macs."""
    encoding = json.detect_encoding(source.head)
    return encoding.startswith("utf-8") and b"\r" not in source.peek_lines(1)[0].strip()


def _line_reader(source: InputFile) -> Callable[[int], bytes]:
    encoding = json.detect_encoding(source.head)
    if is_plain_utf8(source):
        return source.streamed().readline
    # Only ASCII line ends split here.
    text = io.TextIOWrapper(source.streamed(), encoding, errors="surrogateescape")
    return lambda limit: text.readline(limit).encode(errors="surrogateescape")
