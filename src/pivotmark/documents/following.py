"""The bytes of standard input, a pipe or a growing file, as they arrive."""

import os
import time
from collections.abc import Iterator
from functools import partial
from io import FileIO
from stat import S_ISREG

from pivotmark.errors import PivotmarkError

_CHUNK = 1 << 16
_PAUSE = 0.1  # seconds between looks at a file that has not grown


def follow(name: str) -> Iterator[bytes]:
    """Standard input ("-") and pipes end. A file does not, even when it is emptied or replaced."""
    try:
        while True:
            with FileIO(0, closefd=False) if name == "-" else FileIO(name) as file:
                yield from _available(file)
                if name == "-" or not S_ISREG(os.fstat(file.fileno()).st_mode):
                    return
                rotated = False
                while not rotated:
                    time.sleep(_PAUSE)
                    rotated = _rotated(name, file)
                    yield from _available(file)
    except OSError as error:
        raise PivotmarkError(f"cannot read {name}: {error.strerror}") from None


def _available(file: FileIO) -> Iterator[bytes]:
    return iter(partial(os.read, file.fileno(), _CHUNK), b"")


def _rotated(name: str, file: FileIO) -> bool:
    try:
        named = os.stat(name)
    except FileNotFoundError:  # moved away, and its successor is not there yet
        return False
    return not os.path.samestat(named, os.fstat(file.fileno())) or named.st_size < file.tell()
