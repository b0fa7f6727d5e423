"""One thing to verify."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(slots=True)
class Document:
    """Text or token ids (ids win where both stand), or the reason why neither could be read."""

    text: str | None = None
    ids: Sequence[int] | None = None
    id: str | int | None = None
    prompt: str | None = None  # only an assistant reads it
    error: str | None = None
    sha256: str | None = None  # of the file that it came from
    page_starts: Sequence[int] = ()  # where each page of a PDF starts in `text`
