"""Whether a document is the one that a receipt is about."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pivotmark.documents.document import Document, Hashes
from pivotmark.errors import InvalidReceipt, PivotmarkError

_SAME_TEXT = "Its text is the text that was checked."


def match(content: dict[str, Any], given: Document | str | os.PathLike[str]) -> str:
    """How it matches the receipt's `content`, in words. Raises `InvalidReceipt` if it does not."""
    signed = Hashes(*map(content.get, Hashes._fields))
    if not any(signed):
        raise InvalidReceipt("it names no content, so no document can be matched with it")
    if isinstance(given, os.PathLike):
        return _match_file(content, signed, os.fspath(given))
    document = Document(given) if isinstance(given, str) else given
    if not _same_text(signed, document):
        raise InvalidReceipt("it is about another text")
    return _SAME_TEXT


def _match_file(content: dict[str, Any], signed: Hashes, path: str) -> str:
    from pivotmark.documents.inputs import read_inputs

    try:
        with open(path, "rb") as file:
            same_file = hashlib.file_digest(file, "sha256").hexdigest() == signed.file_sha256
    except OSError as error:
        raise PivotmarkError(f"cannot read the document {path}: {error.strerror}") from None
    count, holds_file, holds_text = 0, False, False
    for document in read_inputs([path], column=content.get("column")):
        count += 1
        holds_file |= bool(signed.file_sha256) and document.sha256 == signed.file_sha256
        holds_text |= _same_text(signed, document)
    part = f" The verdict is about one of its {count:,} texts." * (count > 1)
    if same_file:
        return f"It is the very file that was checked.{part}"
    if holds_file:
        return f"It holds the very file that was checked.{part}"
    if holds_text and not signed.file_sha256:
        return f"It holds the text that was checked.{part}" if part else _SAME_TEXT
    # Unless it was a plain file already, saving the text may have changed its line ends.
    exact = signed.file_sha256 == signed.text_sha256
    if any(_same_text(signed, Document(text)) for text in _as_plain_text(path, exact)):
        return _SAME_TEXT + " The file is another." * bool(signed.file_sha256)
    if holds_text:
        raise InvalidReceipt(
            "the document holds the text that was checked, but the file has changed since; give "
            "the original file, or that text alone in a plain text file"
        )
    raise InvalidReceipt("it is about another document, or this one has changed")


def _as_plain_text(path: str, exact: bool) -> Iterator[str]:
    from pivotmark.documents.limits import MAX_BYTES
    from pivotmark.documents.readers.plain import decode

    with suppress(PivotmarkError), open(path, "rb") as file:
        text = decode(file.read(MAX_BYTES + 1))
        yield text
        if not exact:
            text = text.replace("\r\n", "\n")
            for lines in (text, text.removesuffix("\n")):
                yield from (lines, lines.replace("\n", "\r\n"))


def _same_text(signed: Hashes, document: Document) -> bool:
    return any(signed[1:]) and document.hashes()[1:] == signed[1:]
