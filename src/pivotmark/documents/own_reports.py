"""A report, table or receipt that was saved among the documents is not one of them."""

import os
import re
from contextlib import suppress
from typing import BinaryIO, Literal

# A table that someone has worked on since is no document either, but must not be replaced.
Kind = Literal["report", "table", "edited table", "receipt"]

TABLE_TITLE = "Watermark verdicts"
TABLE_COMMENT = b"As pivotmark wrote it"  # of the ZIP; a spreadsheet program drops it on saving
RECEIPTS_COMMENT = b"Receipts from pivotmark"  # of the ZIP that the page offers

_REPORT = re.compile(
    rb"\s*<!doctype html>.*?Content-Security-Policy.*?<title>Watermark report", re.DOTALL
)
_CSV = re.compile(rb'["\x80-\xff]*document"*([,;\t])"?who"?\1"?question"?\1"?verdict"?\1')
# Spreadsheet programs quote no heading, or else every one.
_CSV_AS_WRITTEN = re.compile(rb'\xef\xbb\xbf"document",[a-z0-9_,]+,error\r\n')
# Base64 of a header that begins {"typ":"pivotmark-receipt+jwt"
_RECEIPT = re.compile(rb"eyJ0eXAiOiJwaXZvdG1hcmstcmVjZWlwdCtqd3Qi[\w.-]+\s*")
_HEAD = 2048


def own_output(path: str | os.PathLike[str]) -> Kind | None:
    if not os.path.isfile(path):  # opening a pipe would wait for ever
        return None
    with suppress(OSError), open(path, "rb") as file:
        return own_output_in(os.fspath(path), file)
    return None


def own_output_in(name: str, file: BinaryIO) -> Kind | None:
    head = file.read(_HEAD)
    if _REPORT.match(head):
        return "report"
    suffix = os.path.splitext(name)[1].lower()
    if suffix == ".csv" and _CSV.match(head):
        return "table" if _CSV_AS_WRITTEN.match(head) else "edited table"
    if suffix == ".jws" and _RECEIPT.fullmatch(head):
        return "receipt"
    return _package(file) if suffix in (".xlsx", ".zip") else None


def _package(file: BinaryIO) -> Kind | None:
    from zipfile import ZipFile

    with suppress(Exception), ZipFile(file) as package:  # its reader will say what is wrong
        if package.comment == RECEIPTS_COMMENT and all(
            _RECEIPT.fullmatch(package.open(member).read(_HEAD)) for member in package.infolist()
        ):
            return "receipt"
        if package.comment == TABLE_COMMENT:
            return "table"
        with package.open("docProps/core.xml") as properties:
            if f">{TABLE_TITLE}</".encode() in properties.read(_HEAD):
                return "edited table"
    return None
