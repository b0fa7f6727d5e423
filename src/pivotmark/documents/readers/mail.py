"""An e-mail, or a web page saved as MHTML: its body and its attachments are one document.

An attachment that is a table or an archive holds many people's texts, and each stands alone.
"""

import re
from collections import Counter
from collections.abc import Iterator
from email import message_from_bytes, policy
from itertools import islice
from typing import Any

from pivotmark.documents.document import Document, Unread
from pivotmark.documents.limits import OverBudget
from pivotmark.documents.readers.plain import decode
from pivotmark.documents.readers.source import InputFile
from pivotmark.documents.stack import EMPTY, NO_TEXT, read_member
from pivotmark.errors import PivotmarkError

MAX_PARTS = 1000
_APPLE_LENGTH = re.compile(rb"\A\d+ *\n")  # the first line of an .emlx file
_NO_PROSE = re.compile(
    r".*-signature|.*/pgp-keys|.*vcard|text/(calendar|css|javascript|rfc822-headers)|.*/ics"
    r"|font/.*|.*/(x-)?font-.*|message/(delivery-status|disposition-notification)"
)
# Mail programs give these labels to bytes of any encoding.
_LOOSE_CHARSETS = (None, "us-ascii", "iso-8859-1", "gb2312", "unknown-8bit")


def read(source: InputFile) -> Iterator[Document]:
    return message_documents(source, source.name, _APPLE_LENGTH.sub(b"", source.whole()))


def message_documents(
    source: InputFile, name: str, data: bytes, *, with_sender: bool = False
) -> Iterator[Document]:
    message = message_from_bytes(data, policy=policy.default)
    if next(islice(message.walk(), MAX_PARTS, None), None) is not None:
        raise PivotmarkError(f"the message has more than the limit of {MAX_PARTS:,} parts")
    sender = _readable(message.get("From", ""))[:100] or None
    letter = _Letter(source, f"{name} ({sender})" if with_sender and sender else name)
    letter.add(message)
    if letter.texts or letter.unread or not letter.apart:
        yield Document(
            "\n\n".join(letter.texts),
            id=letter.name,
            unread=letter.unread,
            findings=dict(letter.findings) or None,
            row_name=sender,
        )
    yield from letter.apart


class _Letter:
    def __init__(self, source: InputFile, name: str) -> None:
        self._source, self.name = source, name
        self.texts: list[str] = []
        self.unread: list[Unread] = []
        self.findings: Counter[str] = Counter()
        self.apart: list[Document] = []

    def add(self, part: Any) -> None:
        kind = part.get_content_type()
        if _NO_PROSE.fullmatch(kind):
            return
        if kind == "multipart/encrypted" or kind.endswith("pkcs7-mime"):
            self.unread.append(Unread("an encrypted or sealed part (save its text apart)", True))
        elif not part.is_multipart():
            self._add_leaf(part, kind)
        elif kind == "multipart/alternative":
            before = len(self.texts)
            for version in reversed(part.get_payload()):  # a mail program shows the last it can
                if len(self.texts) == before:
                    self.add(version)
        else:
            for inner in part.get_payload():
                self.add(inner)

    def _add_leaf(self, part: Any, kind: str) -> None:
        filename = _readable(part.get_filename(""))
        is_body = not filename and kind in ("text/plain", "text/html")
        what = "the body" if is_body else f"attachment {filename or kind}"
        try:
            if kind.startswith("multipart/"):
                raise PivotmarkError("its parts are damaged")
            if is_body and kind == "text/plain":
                self._add_text(_unflowed(decode(_contents(part)), part))
            else:
                stand_in = f"part.{part.get_content_subtype()}"
                self._add_file(filename or stand_in, _contents(part), None if is_body else what)
        except LookupError:
            self.unread.append(Unread(f"{what} (its encoding is unknown)", True))
        except OverBudget:
            raise
        except PivotmarkError as error:
            self.unread.append(Unread(f"{what} ({error})", True))

    def _add_file(self, filename: str, data: bytes, what: str | None) -> None:
        name = f"{self.name}/{filename}"
        documents = list(read_member(self._source, name, data))
        if [document.id for document in documents] != [name] or documents[0].ids:
            self.apart += documents
            return
        (document,) = documents
        self.findings.update(document.findings or {})
        place = what or "the body"
        for each in document.unread:
            self.unread.append(Unread(f"{place}: {each.what}", each.could_hold_the_text))
        if document.text:
            self._add_text(f"[{what}]\n\n{document.text}" if what else document.text)
        elif not document.unread and (what or document.error not in (EMPTY, NO_TEXT)):
            self.unread.append(Unread(f"{place} ({document.error})", True))

    def _add_text(self, text: str) -> None:
        if text := text.replace("\r\n", "\n").strip("\n").rstrip():
            self.texts.append(text)


def _contents(part: Any) -> bytes:
    """A body as UTF-8. An attached file is read as it would be once saved."""
    is_body = part.get_content_maintype() == "text" and not part.get_filename()
    if is_body and part.get_content_charset() not in _LOOSE_CHARSETS:
        return part.get_content().encode(errors="replace")
    return part.get_payload(decode=True) or b""


def _unflowed(text: str, part: Any) -> str:
    """Under format=flowed (RFC 3676), a space before a line end marks a wrap."""
    if str(part.get_param("format")).lower() != "flowed":
        return text
    space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
    return re.sub(r"(?<!^--) \r?\n(?=[^\r\n])", space, re.sub("(?m)^ ", "", text), flags=re.M)


def _readable(header: object) -> str:
    """On one line. Bytes that a header should not hold arrive as lone surrogates."""
    return " ".join(str(header).encode(errors="surrogateescape").decode(errors="replace").split())
