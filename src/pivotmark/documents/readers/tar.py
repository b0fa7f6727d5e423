"""A tar archive: each member is read as a file, in the order in which they were packed."""

import tarfile
from collections.abc import Iterator

from pivotmark.documents.document import Document
from pivotmark.documents.formats import is_unseen
from pivotmark.documents.limits import MAX_BYTES, TOO_LARGE
from pivotmark.documents.readers.source import InputFile
from pivotmark.documents.stack import read_member


def read(source: InputFile) -> Iterator[Document]:
    with tarfile.open(fileobj=source.streamed(), mode="r|") as archive:
        for member in archive:
            source.budget.spend(members=1, size=member.size if member.issparse() else 0)
            source.budget.require(size=member.size)
            if member.isdir() or is_unseen(member.name):
                continue
            name = f"{source.name}/{member.name.removeprefix('./')}"
            if member.size > MAX_BYTES:
                yield Document(id=name, error=f"the file is {TOO_LARGE}")
            elif member.isfile() and (file := archive.extractfile(member)):
                yield from read_member(source, name, file.read())
            else:
                yield Document(id=name, error="not a regular file")
