"""A ZIP archive, such as a learning platform's export: each member is read as a file."""

from collections.abc import Iterator

from pivotmark.documents.document import Document
from pivotmark.documents.readers.source import Source
from pivotmark.documents.stack import read_embedded


def read(source: Source) -> Iterator[Document]:
    package = source.package
    for member in package.members:
        yield from read_embedded(source, f"{source.name}/{member.filename}", package.unpack(member))
