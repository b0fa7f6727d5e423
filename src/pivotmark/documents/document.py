"""One thing to verify."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Unread:
    """A part of a file that gave no text, such as "page 3 (a scan)"."""

    what: str
    could_hold_the_text: bool  # then a document without a mark is an error, not "not_detected"


class Hashes(NamedTuple):
    """What names a document's content, each as a SHA-256."""

    file_sha256: str | None = None
    text_sha256: str | None = None
    ids_sha256: str | None = None  # only where there is no text


@dataclass(slots=True)
class Document:
    """Text or token ids, or the reason why neither could be read.

    Where both stand, the verdict is about the text: the ids serve only if they spell it.
    """

    text: str | None = None
    ids: Sequence[int] | None = None
    id: str | int | None = None
    prompt: str | None = None  # only an assistant reads it
    error: str | None = None
    sha256: str | None = None  # of the file that it came from
    page_starts: Sequence[int] = ()  # where each page of a PDF starts in `text`
    unread: Sequence[Unread] = ()
    findings: Mapping[str, int] | None = None  # what the reader met, as {"hidden_text": characters}
    row_name: str | None = None  # whose row of a table it is: its id, or a cell such as a name
    column: str | None = None  # the chosen column that it came from
    before_masking: Hashes | None = field(default=None, repr=False)  # if `text` held a secret

    def hashes(self) -> Hashes:
        """Of the content as it was read."""
        if self.before_masking is not None:
            return self.before_masking
        if self.text is not None:
            return Hashes(self.sha256, _sha256(self.text))
        if self.ids is not None:
            return Hashes(self.sha256, None, _sha256(",".join(map(str, self.ids))))
        return Hashes(self.sha256)


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
