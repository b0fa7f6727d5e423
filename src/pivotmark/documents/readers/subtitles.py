"""Subtitles (SRT, WebVTT, SBV and SubStation): what is said, without numbers, times or styling."""

import html
import re
from collections.abc import Iterator

from pivotmark.documents.document import Document
from pivotmark.documents.readers.layout.line import UNSPACED
from pivotmark.documents.readers.plain import decode
from pivotmark.documents.readers.source import InputFile

_TIME = r"(?:\d{1,3}:)?\d{1,2}:\d{1,2}(?:[,.]\d{1,3})?"
_TIMES = re.compile(rf"{_TIME}(?: *--> *|,){_TIME}")
_STYLING = re.compile(r"</?[a-zA-Z][^<>]{0,200}>|<\d[\d:.]{4,12}>|\{\\[^{}]{0,500}\}")
_ASIDE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)\b")
_FIELDS_BEFORE_TEXT = 9  # in a SubStation event


def read(source: InputFile) -> Iterator[Document]:
    lines = [line.strip() for line in decode(source.whole()).splitlines()]
    events = [line for line in lines if line.startswith("Dialogue:")]
    is_substation = events and "[Events]" in lines
    parts: list[str] = []
    before = ""
    for line in _events(events) if is_substation else _cues(lines):
        said = html.unescape(_STYLING.sub("", line)).strip()
        if said and said != before:  # rolling captions show each line twice
            parts += [" " * bool(before and not UNSPACED.match(before[-1])), before := said]
    yield Document(id=source.name, text="".join(parts))


def _events(lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield from re.split(r"\\[Nnh]", line.split(",", _FIELDS_BEFORE_TEXT)[-1])


def _cues(lines: list[str]) -> Iterator[str]:
    is_webvtt, aside = any(line.startswith("WEBVTT") for line in lines[:3]), False
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if not line or _TIMES.match(line):
            aside = False
        elif is_webvtt and not before and _ASIDE.match(line):
            aside = True
        elif not (aside or (_TIMES.match(after) and (line.isdecimal() or not before))):
            yield line
