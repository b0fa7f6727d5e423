"""FASTA: each record is a document, named by the first word of its header.

Its text is the bare residues in capitals, so that offsets count residues and no repair applies.
"""

import io
import json
import re
from collections.abc import Iterator

from pivotmark.documents.document import Document
from pivotmark.documents.limits import MAX_BYTES, TOO_LARGE
from pivotmark.documents.readers.source import InputFile
from pivotmark.errors import PivotmarkError

# Stops, an alignment's gaps, breaks between chains, and the numbers of a pasted listing.
_NO_RESIDUE = re.compile(r"[\s*\-./:0-9]+")


def read(source: InputFile) -> Iterator[Document]:
    name, size = "", 0
    lines: list[str] = []
    for number, line in enumerate(_lines(source), 1):
        if line.startswith(">"):
            if name or lines:
                yield _record(name or source.name, lines)
            name, lines, size = (line[1:].split() or [f"{source.name}:{number}"])[0], [], 0
        elif line and not line.startswith((";", "#")):
            lines.append(line)
            if (size := size + len(line)) > MAX_BYTES:
                raise PivotmarkError(f"the sequence at line {number} is {TOO_LARGE}")
    if name or lines:
        yield _record(name or source.name, lines)


def _lines(source: InputFile) -> Iterator[str]:
    text = io.TextIOWrapper(source.streamed(), json.detect_encoding(source.head), errors="replace")
    while line := text.readline(MAX_BYTES + 2):
        if len(line) > MAX_BYTES + 1:
            raise PivotmarkError(f"a line is {TOO_LARGE}")
        # Files that were joined keep their byte order marks.
        yield line.strip().lstrip("\ufeff")


def _record(name: str, lines: list[str]) -> Document:
    written = _NO_RESIDUE.sub("", "".join(lines))
    if stray := re.search("[^A-Za-z]", written):
        return Document(id=name, error=f"the sequence holds {stray[0]!r}, which is no residue")
    if not written:
        return Document(id=name, error="the record has no sequence")
    return Document(id=name, text=written.upper())
