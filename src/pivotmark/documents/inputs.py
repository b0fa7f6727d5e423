"""Files, folders, standard input and uploads as documents. Bad input becomes a named error."""

import io
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext

from pivotmark.documents.document import Document
from pivotmark.documents.own_reports import is_own_report
from pivotmark.documents.stack import STDIN, cause, read_stream

_UNSEEN = (".", "~$")  # hidden files, and the lock files that Word keeps beside open documents
_log = logging.getLogger("pivotmark")


def read_inputs(inputs: Sequence[str], *, column: str | None = None) -> Iterator[Document]:
    """The documents in files, folders and `-`, in order. `column` holds a row's text."""
    for found in list_inputs(inputs):
        if isinstance(found, Document):
            yield found
            continue
        try:
            with nullcontext(sys.stdin.buffer) if found == STDIN else open(found, "rb") as stream:
                yield from read_stream(found, stream, column)
        except OSError as error:
            yield _unreadable(found, error)


def read_bytes(name: str, data: bytes, *, column: str | None = None) -> Iterator[Document]:
    """The documents in a file's contents. `name` gives the format and the ids."""
    return read_stream(name, io.BytesIO(data), column)


def list_inputs(inputs: Sequence[str]) -> Iterator[str | Document]:
    """Each file that the inputs stand for, and an error for what cannot be listed or opened."""
    for name in map(os.fspath, inputs):
        if name != STDIN and os.path.isdir(name):
            yield from list(_walk(name, set())) or [
                Document(id=name, error="the folder holds no files to check")
            ]
        else:
            yield name


def _walk(folder: str, visited: set[str]) -> Iterator[str | Document]:
    if (real := os.path.realpath(folder)) in visited:  # links can form a loop
        return
    visited.add(real)
    try:
        names = sorted(name for name in os.listdir(folder) if not name.startswith(_UNSEEN))
    except OSError as error:
        yield _unreadable(folder, error)
        return
    for path in (os.path.join(folder, name) for name in names):
        if os.path.isdir(path):
            yield from _walk(path, visited)
        elif is_own_report(path):
            _log.warning("%r is an earlier report, and is left out", path)
        elif os.path.isfile(path):
            yield path
        else:  # opening a pipe would wait for ever
            yield Document(id=path, error="not a regular file, or a link to nothing")


def _unreadable(name: str, error: OSError) -> Document:
    return Document(id=name, error=cause(error))
