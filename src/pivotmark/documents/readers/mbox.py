"""A mailbox, a message at a time. The standard library's reader needs a file on disk."""

import re
from collections.abc import Iterator

from pivotmark.documents.document import Document
from pivotmark.documents.formats import MBOX_POSTMARK
from pivotmark.documents.limits import MAX_BYTES, TOO_LARGE, OverBudget
from pivotmark.documents.lines import utf8_lines, without_bom
from pivotmark.documents.readers.mail import message_documents
from pivotmark.documents.readers.source import InputFile
from pivotmark.documents.stack import cause
from pivotmark.errors import PivotmarkError

_POSTMARK = re.compile(MBOX_POSTMARK)
_ESCAPED = re.compile(rb"(?m)^>(?=>*From )")


def read(source: InputFile) -> Iterator[Document]:
    for number, data in enumerate(_messages(source), 1):
        name = f"{source.name} message {number}"
        try:
            if data is None:
                raise PivotmarkError(f"the message is {TOO_LARGE}")
            yield from message_documents(source, name, _ESCAPED.sub(b"", data), with_sender=True)
        except OverBudget:
            raise
        except Exception as error:  # the other messages must go on
            yield Document(id=name, error=cause(error))


def _messages(source: InputFile) -> Iterator[bytes | None]:
    """None stands for one over the limit."""
    message, size = bytearray(), 0
    for line in utf8_lines(source):
        if line is not None and _POSTMARK.match(without_bom(line)):
            if message.strip() or size > MAX_BYTES:
                yield bytes(message) if size <= MAX_BYTES else None
            message, size = bytearray(), 0
            continue
        size += MAX_BYTES + 1 if line is None else len(line)
        if line and size <= MAX_BYTES:
            message += line
    yield bytes(message) if size <= MAX_BYTES else None
