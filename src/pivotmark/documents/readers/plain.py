"""Plain text and Markdown, exactly as given, unless the text is a table."""

from collections.abc import Iterator

import chardet

from pivotmark.documents.document import Document
from pivotmark.documents.readers.source import HEAD_BYTES, InputFile
from pivotmark.errors import PivotmarkError

# What Windows saves in each script. With rarer ones among them, short texts are misread.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "gb18030", "big5hkscs", "cp932", "cp949"),
)
_NOT_TEXT = "the file is binary, or its encoding is unknown; save it as UTF-8 text, DOCX or PDF"


def read(source: InputFile) -> Iterator[Document]:
    text = decode(source.whole())
    if source.columns.texts or "\t" in text[:HEAD_BYTES]:
        from pivotmark.documents.readers import table

        if table.holds_a_table(text, source.columns):
            yield from table.read(source)
            return
    yield Document(id=source.name, text=text)


def decode(data: bytes) -> str:
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False
    )
    try:
        text = data.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise PivotmarkError(_NOT_TEXT) from None
    if 50 * text.count("\0") > len(text):  # exports leave a few
        raise PivotmarkError(_NOT_TEXT)
    return text.removeprefix("\ufeff")
