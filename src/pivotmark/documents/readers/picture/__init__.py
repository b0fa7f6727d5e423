"""A picture: read by OCR if it shows running text, and otherwise named as an illustration."""

from collections.abc import Iterator

from pivotmark.documents.document import Document
from pivotmark.documents.readers.sight import Sight
from pivotmark.documents.readers.source import InputFile


def read(source: InputFile) -> Iterator[Document]:
    sight = Sight(source)
    yield sight.document(sight.picture(source.whole()))
