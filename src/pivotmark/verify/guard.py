"""A document may hold a key's secret, and what is shown of it must not."""

from collections.abc import Iterable
from dataclasses import replace

from pivotmark.documents.document import Document, Hashes
from pivotmark.keys.key import Key
from pivotmark.keys.secrecy import Secrets, is_key_file, without_long_numbers, without_secret_like

_BEYOND_GUESSING = 500  # characters; an engine's settings take fewer


class Guard:
    """No verdict depends on whether a secret is there, so it neither hides a mark nor tells one."""

    def __init__(self, keys: Iterable[Key]) -> None:
        self._values = [value for key in keys for value in key.secret_values()]
        self._secrets = Secrets(self._values)

    def add(self, secret: str) -> None:
        """Mask this secret too, from now on."""
        if secret not in self._values:
            self._values = [*self._values, secret]
            self._secrets = Secrets(self._values)

    def to_check(self, document: Document) -> Document:
        """The document with no secret in what a result repeats. A key file becomes an error."""
        if isinstance(document.text, str) and is_key_file(document.text):
            document = Document(id=document.id, error="this is a key file")
        if document.id is not None and (name := self.name(str(document.id))) != str(document.id):
            document = replace(document, id=name)
        if document.error:
            document = replace(document, error=self.message(document.error))
        if document.unread:
            unread = [replace(part, what=self.message(part.what)) for part in document.unread]
            document = replace(document, unread=unread)
        return document

    def to_show(self, document: Document) -> Document:
        """The document with secrets masked in its text too. Places in the text stay the same."""
        document = self.to_check(document)
        if document.row_name or document.column:
            row, column = (
                text and self.name(text) for text in (document.row_name, document.column)
            )
            document = replace(document, row_name=row, column=column)
        if not isinstance(document.text, str):
            return document
        text = self._secrets.masked(document.text)
        if text == document.text:
            return document
        # The hash of a file that holds little but a short secret could be searched.
        hashes = document.hashes() if len(text) >= _BEYOND_GUESSING else Hashes()
        return replace(document, text=text, sha256=None, before_masking=hashes)

    def to_send(self, text: str) -> str:
        """A text for a model's server, at the same length."""
        return without_long_numbers(self._secrets.masked(text))

    def name(self, text: str) -> str:
        """A name to show. Strangers get names back from the service, and may try guesses there."""
        return self._secrets.masked(text, short_too=False)

    def message(self, text: str) -> str:
        """A message to show. It may quote a part of a file, cut anywhere."""
        return without_secret_like(self.name(text))
