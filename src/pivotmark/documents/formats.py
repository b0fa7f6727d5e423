"""Which reader a file needs, from its first bytes and its name."""

import os
import re
from typing import TYPE_CHECKING

from pivotmark.documents.refusals import refuse_file, refuse_package

if TYPE_CHECKING:
    from pivotmark.documents.package import Package

# These overrule the name. "zip" stands for every format built on it: see `package_reader`.
_BY_SIGNATURE = {
    rb"%PDF-": "pdf",
    rb"PK(\x03\x04|\x05\x06)": "zip",
    rb"(\xef\xbb\xbf)?\s*\{\\rtf": "rtf",
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0{4}"
    rb"|....ftypavi[fs]": "picture",
    rb"PAR1\x15": "parquet",  # with the first byte of a page header
    rb"(?s).{257}ustar(\0|  \0)": "tar",
}
_SUFFIXES = {
    "plain": ".txt .md .markdown",
    "html": ".html .htm .xhtml",
    "zip": ".zip .docx .xlsx .pptx .odt .ods .epub",
    "pdf": ".pdf",
    "picture": ".png .jpg .jpeg .gif .tif .tiff .webp .bmp",
    "subtitles": ".srt .vtt .ass .ssa .sbv",
    "table": ".csv .tsv",
    "parquet": ".parquet",
    "mail": ".eml .emlx .mht .mhtml",
    "mbox": ".mbox .mbx",
    "events": ".sse",
    "jsonl": ".jsonl .ndjson",
    "json_file": ".json",
    "fasta": ".fasta .faa .fa",
}
_PACKED = re.compile(r"(\.(gz|gzip|zst|zstd|bz2))+$")
_BY_SUFFIX = {suffix: reader for reader, each in _SUFFIXES.items() for suffix in each.split()}
MBOX_POSTMARK = rb"From \S+ +(Mon|Tue|Wed|Thu|Fri|Sat|Sun),? [ \w]{1,20} \d\d?:\d\d"
_HEADER = rb"[!-9;-~]+:[^\n]*\n([ \t][^\n]*\n)*"
# Formats that are often saved as .txt, and that no prose opens like.
_BY_SURE_OPENING = {
    # A quotation has no such run of letters below its ">" line.
    rb"(;[^\r\n]*[\r\n]+)*>[^\r\n]*[\r\n]+"
    rb"([A-Za-z0-9 .*-]*[A-Za-z]{40}|[A-Z*]{12,}[\r\n]+>)": "fasta",
    rb"WEBVTT\s|\d+\s+\d+:\d\d:\d\d[,.]\d+ *--> |\[Script Info\]": "subtitles",
    MBOX_POSTMARK: "mbox",
    rb"(?i)(%s)*(MIME-Version: *1\.0|Content-Type: *multipart/|Content-Transfer-Encoding:"
    rb"|Return-Path: *<|Delivered-To: \S+@|Received: (from|by) \S+\.)" % _HEADER: "mail",
}
# A saved stream, whatever it is called.
_EVENTS = re.compile(
    rb'(HTTP/[^\n]*\n(%s)*)?(((event|id|retry)?:[^\n]*)?\r?\n)*data: ?\{\s*"'
    % _HEADER
    + rb'|\{(?=[^\n]*\}\s*\n)[^\n]*("choices": ?\[[^\n]*"delta":|"chat\.completion\.chunk"'
    rb'|"(response|message)":[^\n]*"done": ?false)'
)
_LOGGED_CHAT = re.compile(rb'\{[^\n]*"(messages|choices)": ?\[ ?\{[^\n]*"(role|text)":')
# For standard input and unknown suffixes.
_BY_OPENING = {
    rb'\{[ \t]*"': "jsonl",
    rb'(\[\s*)?\{\s*"': "json_file",
    rb'[^`\n]*\n\{"(id|ids|text)"': "jsonl",  # the first row is broken
    rb"(?i)<(!doctype html|html)": "html",
}
_BY_MEDIA_TYPE = {
    b"application/vnd.oasis.opendocument.text": "odt",
    b"application/vnd.oasis.opendocument.spreadsheet": "spreadsheet",
    b"application/epub+zip": "epub",
}
_BY_MAIN_PART = {
    rb"wordprocessingml\.\w+\.main|ms-word\.[\w.]+\.main": "docx",
    rb"presentationml\.\w+\.main|ms-powerpoint\.[\w.]+\.main": "pptx",
}
_BY_MEMBER = {
    "word/document.xml": "docx",
    "xl/workbook.xml": "spreadsheet",
    "ppt/presentation.xml": "pptx",
    "META-INF/container.xml": "epub",
}


def reader_name(name: str, head: bytes, otherwise: str = "plain", *, rows: bool = False) -> str:
    """The module in `readers` for the file called `name` that begins with `head`.

    `rows` says that columns were chosen, so that JSON under any name is meant as rows.
    """
    if signed := _matching(_BY_SIGNATURE, head):
        return signed
    suffix = os.path.splitext(_PACKED.sub("", name.lower()))[1]
    refuse_file(suffix, head)
    named = _BY_SUFFIX.get(suffix)
    opening = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")  # in any UTF
    if named in (None, "plain", "jsonl", "json_file") and _EVENTS.match(opening):
        return "events"
    if named == "jsonl" and re.match(rb"\[\s*\{", opening):
        return "json_file"
    if named == "plain" and opening.startswith(b'{"') and (rows or _LOGGED_CHAT.match(opening)):
        return "jsonl"
    if named in (None, "plain") and (sure := _matching(_BY_SURE_OPENING, opening)):
        return sure
    return named or _matching(_BY_OPENING, opening) or otherwise


def is_unseen(path: str) -> bool:
    """Hidden files, Word's lock files, and what macOS adds to an archive."""
    steps = (step for step in path.split("/") if step not in (".", ".."))
    return any(step.startswith((".", "~$")) or step == "__MACOSX" for step in steps)


def package_reader(package: "Package") -> str:
    """The module in `readers` for a ZIP file, by what it holds."""
    media_type = package.read("mimetype") or b""
    for start, reader in _BY_MEDIA_TYPE.items():
        if media_type.startswith(start):
            return reader
    for member, reader in _BY_MEMBER.items():
        if member in package:
            return reader
    part_types = package.read("[Content_Types].xml") or b""
    for pattern, reader in _BY_MAIN_PART.items():
        if re.search(pattern, part_types):
            return reader
    refuse_package(package.names)
    return "docx" if "_rels/.rels" in package else "archive"


def _matching(readers: dict[bytes, str], start: bytes) -> str | None:
    return next((reader for pattern, reader in readers.items() if re.match(pattern, start)), None)
