"""The bytes of standard input, a pipe or a growing file, as they arrive."""

import os
import time
from collections.abc import Generator, Iterator
from functools import partial
from io import FileIO
from stat import S_ISREG

from pivotmark.errors import PivotmarkError

_CHUNK = 1 << 16
_PAUSE = 0.1  # seconds between looks at a file that has not grown
_REMEMBERED = 4096  # bytes at each end of what was read


def follow(name: str) -> Generator[bytes, None, None]:
    """Standard input ("-") and pipes end. A file does not: when it is emptied, overwritten or
    replaced, it is read again from its start."""
    try:
        while True:
            with FileIO(0, closefd=False) if name == "-" else FileIO(name) as file:
                if name == "-" or not S_ISREG(os.fstat(file.fileno()).st_mode):
                    yield from iter(partial(os.read, file.fileno(), _CHUNK), b"")
                    return
                yield from _until_replaced(name, file)
    except OSError as error:
        raise PivotmarkError(f"cannot read {name}: {error.strerror}") from None


def _until_replaced(name: str, file: FileIO) -> Iterator[bytes]:
    first, last, position = b"", b"", 0
    while True:
        moved = _names_another_file(name, file)
        chunk = _read_at(file, position, _CHUNK)
        # Its size does not show that a file was overwritten by a longer one.
        if _read_at(file, 0, len(first)) != first:
            return
        if _read_at(file, position - len(last), len(last)) != last:
            return
        if chunk:
            first, last = (first + chunk)[:_REMEMBERED], (last + chunk)[-_REMEMBERED:]
            position += len(chunk)
            yield chunk
        elif moved:
            return
        else:
            time.sleep(_PAUSE)


def _read_at(file: FileIO, position: int, size: int) -> bytes:
    file.seek(position)
    return os.read(file.fileno(), size)


def _names_another_file(name: str, file: FileIO) -> bool:
    try:
        return not os.path.samestat(os.stat(name), os.fstat(file.fileno()))
    except FileNotFoundError:  # moved away, and its successor is not there yet
        return False
