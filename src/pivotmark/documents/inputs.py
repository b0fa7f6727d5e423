"""Files, folders, standard input and uploads as documents. Bad input becomes a named error."""

import io
import logging
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext

from pivotmark.documents.columns import Columns
from pivotmark.documents.document import Document
from pivotmark.documents.formats import is_unseen
from pivotmark.documents.own_reports import own_output
from pivotmark.documents.stack import STDIN, cause, read_stream

Named = str | os.PathLike[str]
_log = logging.getLogger("pivotmark")
_MOST_REMEMBERED = 100_000  # ids; more than a person reads, and few enough for flat memory


class RowNames:
    """Two classes both have a student 17, and a verdict must say which one it means."""

    def __init__(self) -> None:
        self._files: dict[str, str] = {}

    def told_apart(self, file: str, documents: Iterable[Document]) -> Iterator[Document]:
        """A row with the id of one in an earlier file gets its own file's name in front."""
        for document in documents:
            name = str(document.id)
            if self._files.get(name, file) != file:
                document.id = f"{file}: {name}"
            elif len(self._files) < _MOST_REMEMBERED:
                self._files[name] = file
            yield document


def read_inputs(
    inputs: Named | Iterable[Named],
    *,
    column: str | Sequence[str] | None = None,
    id_column: str | None = None,
) -> Iterator[Document]:
    """The documents in files, folders and `-`, in order.

    `column` is the name or dotted path of a row's text, or several. `id_column` names the row.
    """
    columns = Columns.of(column, id_column)
    names = RowNames()
    for found in list_inputs([inputs] if isinstance(inputs, str | os.PathLike) else inputs):
        if isinstance(found, Document):
            yield found
        else:
            yield from names.told_apart(found, read_file(found, found, columns))


def read_bytes(
    name: str,
    data: bytes,
    *,
    column: str | Sequence[str] | None = None,
    id_column: str | None = None,
) -> Iterator[Document]:
    """The documents in a file's contents. `name` gives the format and the ids."""
    return read_stream(name, io.BytesIO(data), Columns.of(column, id_column))


def read_file(name: str, path: str, columns: Columns) -> Iterator[Document]:
    try:
        with nullcontext(sys.stdin.buffer) if path == STDIN else open(path, "rb") as stream:
            yield from read_stream(name, stream, columns)
    except OSError as error:
        yield _unreadable(name, error)


def list_inputs(inputs: Iterable[Named]) -> Iterator[str | Document]:
    """Each file that the inputs stand for, and an error for what cannot be listed or opened."""
    for name in (os.fspath(each) for each in inputs):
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
        names = sorted(name for name in os.listdir(folder) if not is_unseen(name))
    except OSError as error:
        yield _unreadable(folder, error)
        return
    for path in (os.path.join(folder, name) for name in names):
        if os.path.isdir(path):
            yield from _walk(path, visited)
        elif kind := own_output(path):
            if kind != "receipt":  # there is one for every document
                _log.warning("%r is an earlier %s, and is left out", path, kind)
        elif os.path.isfile(path):
            yield path
        else:  # opening a pipe would wait for ever
            yield Document(id=path, error="not a regular file, or a link to nothing")


def _unreadable(name: str, error: OSError) -> Document:
    return Document(id=name, error=cause(error))
