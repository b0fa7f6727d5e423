"""What a reader of a file does not see, and what we could not read of it."""

from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from typing import TYPE_CHECKING

from pivotmark.documents.document import Document, Unread
from pivotmark.documents.readers.look import Appearance
from pivotmark.documents.readers.markdown import GAP, Run
from pivotmark.documents.readers.source import InputFile

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PICTURES = 2_000
MAX_RECOGNISED = 200  # pictures of text in one file, since each takes seconds
_MOST_NAMED = 20


def ink_count(text: str) -> int:
    return sum(map(len, text.split()))


class Sight:
    """A reader's account of one file. Parts that are not plain text go through it."""

    def __init__(self, source: InputFile) -> None:
        self.source = source
        self.hidden = 0  # characters, without white space
        self._unread: Counter[Unread] = Counter()
        self._pictures: set[bytes] = set()
        self._looked_at = self._recognised = 0

    def hide(self, text: str) -> None:
        self.hidden += ink_count(text)

    def run(self, text: str, look: Appearance) -> Run:
        """What a reader sees of text that looks so."""
        if look.removed or (look.is_tiny and not text.isspace()):
            self.hide(text)
            return "", ""
        if look.is_blank and not text.isspace():
            self.hide(text)
            return GAP, ""
        return text, look.marks

    def illustration(self) -> None:
        self.skip("a picture without running text", could_hold_the_text=False)

    def comment(self) -> None:
        self.skip("a comment", could_hold_the_text=False)

    def skip(self, what: str, *, could_hold_the_text: bool) -> None:
        self._unread[Unread(what, could_hold_the_text)] += 1

    def picture(self, data: bytes | None, what: str = "a picture") -> str:
        """The text in a picture file; none for an illustration, or for a picture met before."""
        from pivotmark.documents.readers.picture.files import text_of_file

        if data is None:
            self.skip(f"{what} that is not in the file", could_hold_the_text=False)
        elif (digest := sha256(data).digest()) not in self._pictures:
            self._pictures.add(digest)
            return text_of_file(data, what, self)
        return ""

    def may_look(self) -> bool:
        """Whether one more picture is within the limit."""
        self._looked_at += 1
        if self._looked_at == MAX_PICTURES + 1:
            self.skip(f"pictures past the limit of {MAX_PICTURES:,}", could_hold_the_text=True)
        return self._looked_at <= MAX_PICTURES

    def recognise(self, image: "Image", what: str, letters: int) -> str:
        """The text of a picture that holds about this many letters."""
        from pivotmark.documents.readers.picture import ocr

        self._recognised += 1
        if not ocr.is_installed():
            text, cause = "", "install pivotmark[ocr] to read it"
        elif self._recognised > MAX_RECOGNISED:
            text, cause = "", f"past the limit of {MAX_RECOGNISED} for OCR; split the file"
        else:
            text, whole = ocr.recognise(image, letters)
            cause = "" if whole else "OCR could not make it out"
        if cause:
            self.skip(f"{what} (text as an image: {cause})", could_hold_the_text=True)
        return text

    def embedded(self, name: str, data: bytes | None) -> str:
        """The text of a file within this one, in any format that is read."""
        from pivotmark.documents.stack import read_embedded

        if data is None:
            self.skip(f"{name} (it is not in the file)", could_hold_the_text=True)
            return ""
        texts = []
        for document in read_embedded(self.source, name, data) if data.strip() else ():
            self.hidden += (document.findings or {}).get("hidden_text", 0)
            for part in document.unread:
                self.skip(f"{name}: {part.what}", could_hold_the_text=part.could_hold_the_text)
            if document.text:
                texts.append(document.text)
            elif document.error and not document.unread:
                blank = document.error.startswith("the file holds no text")
                self.skip(f"{name} ({document.error})", could_hold_the_text=not blank)
        return "\n\n".join(texts)

    def document(self, text: str, page_starts: Sequence[int] = ()) -> Document:
        parts = sorted(self._unread, key=lambda part: not part.could_hold_the_text)
        unread = [
            Unread(f"{part.what}, {count} times", part.could_hold_the_text) if count > 1 else part
            for part in parts[:_MOST_NAMED]
            for count in [self._unread[part]]
        ]
        if rest := parts[_MOST_NAMED:]:
            unread.append(Unread(f"{len(rest)} more parts", rest[0].could_hold_the_text))
        return Document(
            id=self.source.name,
            text=text,
            page_starts=page_starts,
            unread=tuple(unread),
            findings={"hidden_text": self.hidden} if self.hidden else None,
        )
