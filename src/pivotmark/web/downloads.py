"""A request's results as receipts, or as a table."""

from collections.abc import Sequence
from typing import Literal

from anyio import to_thread
from fastapi import Request, Response

from pivotmark.verify.together import Checked

TableKind = Literal["csv", "xlsx"]
MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def receipts_of(request: Request, checked: Sequence[Checked]) -> list[str]:
    """One for each document, or none if the service has no signer."""
    if (signer := request.app.state.signer) is None:
        return []
    from pivotmark.receipts.issuing import Issuer

    issuer = Issuer(signer, request.user.verifier, public=not request.user.trusted)
    return [issuer.sign(document, result) for document, result in checked]


async def table_reply(request: Request, checked: Sequence[Checked], kind: TableKind) -> Response:
    from pivotmark.report.table import render_table

    caller = request.user
    table = await to_thread.run_sync(
        lambda: render_table(caller.verifier, checked, kind, public=not caller.trusted)
    )
    saved_as = {"Content-Disposition": f'attachment; filename="verdicts.{kind}"'}
    return Response(table, media_type=MEDIA_TYPES[kind], headers=saved_as)
