"""Files, folders, standard input and uploads as documents. Bad input becomes a named error."""

import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from importlib import import_module
from typing import BinaryIO

from pivotmark.documents.document import Document
from pivotmark.documents.formats import reader_name
from pivotmark.documents.readers.source import Source
from pivotmark.errors import PivotmarkError

STDIN = "-"
_UNSEEN = (".", "~$")  # hidden files, and the lock files that Word keeps beside open documents


def read_inputs(inputs: Sequence[str], *, column: str | None = None) -> Iterator[Document]:
    """The documents in files, folders and `-`, in order. `column` holds a row's text."""
    for found in list_inputs(inputs):
        if isinstance(found, Document):
            yield found
            continue
        try:
            with nullcontext(sys.stdin.buffer) if found == STDIN else open(found, "rb") as stream:
                yield from _read_stream(found, stream, column)
        except OSError as error:
            yield _unreadable(found, error)


def read_bytes(name: str, data: bytes, *, column: str | None = None) -> Iterator[Document]:
    """The documents in a file's contents. `name` gives the format and the ids."""
    return _read_stream(name, io.BytesIO(data), column)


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
        elif os.path.isfile(path):
            yield path
        else:  # opening a pipe would wait for ever
            yield Document(id=path, error="not a regular file, or a link to nothing")


def _unreadable(name: str, error: OSError) -> Document:
    return Document(id=name, error=f"cannot be read: {error.strerror or error}")


def _read_stream(name: str, stream: BinaryIO, column: str | None) -> Iterator[Document]:
    source, found = Source(name, stream, column), False
    try:
        if not source.head:
            raise PivotmarkError("the file is empty")
        reader = reader_name(name, source.head, "table" if name == STDIN and column else "plain")
        for document in import_module(f"pivotmark.documents.readers.{reader}").read(source):
            if document.ids is None and document.text is not None and _is_blank(document.text):
                break
            document.sha256, found = source.sha256, True
            yield document
        if not found:
            raise PivotmarkError("the file holds no text")
    except PivotmarkError as error:
        yield Document(id=name, error=str(error), sha256=source.sha256)
    except OSError as error:
        yield _unreadable(name, error)
    except Exception as error:  # parsers fail in many ways, and the other files must go on
        yield Document(id=name, error=f"the file is damaged ({type(error).__name__})")


def _is_blank(text: str) -> bool:
    return not text or text.isspace()
