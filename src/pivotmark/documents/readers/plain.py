"""Plain text and Markdown, exactly as given."""

from collections.abc import Iterator

from charset_normalizer import from_bytes

from pivotmark.documents.document import Document
from pivotmark.documents.readers.source import Source
from pivotmark.errors import PivotmarkError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be", "cp1252"]


def read(source: Source) -> Iterator[Document]:
    yield Document(id=source.name, text=decode(source.whole()))


def decode(data: bytes) -> str:
    matches = from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    # Invisible characters make UTF-8 look messy, and they are what a tamperer adds.
    match = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
    if match is None or "\0" in (text := str(match)):
        raise PivotmarkError(
            "the file is binary, or its encoding is not UTF-8, UTF-16 or Windows-1252; "
            "save it as UTF-8 text, DOCX or PDF"
        )
    return text.removeprefix("\ufeff")
