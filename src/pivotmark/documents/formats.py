"""Which reader a file needs, from its first bytes and its name."""

import os
import re

from pivotmark.errors import PivotmarkError

_BY_SIGNATURE = {b"%PDF-": "pdf", b"PK\x03\x04": "docx"}
_BY_SUFFIX = {
    ".txt": "plain",
    ".md": "plain",
    ".markdown": "plain",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".docx": "docx",
    ".pdf": "pdf",
    ".csv": "table",
    ".tsv": "table",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json_file",
    ".fasta": "fasta",
    ".faa": "fasta",
    ".fa": "fasta",
}
# Sequences are often saved as .txt. A quotation has no such run of letters below its ">" line.
_FASTA = re.compile(
    rb"(;[^\r\n]*[\r\n]+)*>[^\r\n]*[\r\n]+([A-Za-z0-9 .*-]*[A-Za-z]{40}|[A-Z*]{12,}[\r\n]+>)"
)
# For standard input and unknown suffixes.
_BY_OPENING = {
    rb'\{[ \t]*"': "jsonl",
    rb'(\[\s*)?\{\s*"': "json_file",
    rb'[^`\n]*\n\{"(id|ids|text)"': "jsonl",  # the first row is broken
    rb"(?i)<(!doctype html|html)": "html",
}
_REFUSED = {
    b"\xd0\xcf\x11\xe0": "an encrypted Office file, or one in the old .doc format; "
    "save it as DOCX without a password",
    b"{\\rtf": "RTF is not read; save the file as DOCX",
    b"\x1f\x8b": "the file is compressed with gzip; unpack it first",
}


def reader_name(name: str, head: bytes, otherwise: str) -> str:
    """The module in `readers` for the file called `name` that begins with `head`."""
    for signature, cause in _REFUSED.items():
        if head.startswith(signature):
            raise PivotmarkError(cause)
    for signature, reader in _BY_SIGNATURE.items():
        if head.startswith(signature):
            return reader
    named = _BY_SUFFIX.get(os.path.splitext(name)[1].lower())
    opening = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")  # in any UTF
    if named in (None, "plain") and _FASTA.match(opening):
        return "fasta"
    guesses = (reader for pattern, reader in _BY_OPENING.items() if re.match(pattern, opening))
    return named or next(guesses, otherwise)
