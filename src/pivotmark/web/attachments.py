"""The files that the page offers with a result. They travel with it, since nothing is stored."""

from base64 import b64encode
from collections.abc import Iterator, Sequence

from fastapi import Request

from pivotmark.receipts.folder import file_name, zipped
from pivotmark.report.table import render_table
from pivotmark.verify.together import Checked
from pivotmark.web.downloads import receipts_of


def attachments(request: Request, checked: Sequence[Checked]) -> list[dict[str, str]]:
    return [
        {"label": label, "name": name, "base64": b64encode(data).decode()}
        for label, name, data in _files(request, checked)
    ]


def _files(request: Request, checked: Sequence[Checked]) -> Iterator[tuple[str, str, bytes]]:
    caller = request.user
    for label, kind in (("Table for Excel", "xlsx"), ("Table as CSV", "csv")):
        table = render_table(caller.verifier, checked, kind, public=not caller.trusted)
        yield label, f"verdicts.{kind}", table
    names, receipts = [result.id for _, result in checked], receipts_of(request, checked)
    if len(receipts) == 1:
        yield "Signed receipt", file_name(names[0]), receipts[0].encode()
    elif receipts:
        yield "Signed receipts", "receipts.zip", zipped(zip(names, receipts, strict=True))
