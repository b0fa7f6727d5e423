"""The routes for programs."""

from typing import Any

from anyio import to_thread
from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException

from pivotmark.documents.document import Document
from pivotmark.verify.together import Checked
from pivotmark.web import schemas
from pivotmark.web.downloads import TableKind, receipts_of, table_reply
from pivotmark.web.refusals import json_reply
from pivotmark.web.service import Service
from pivotmark.web.settings import Settings


def add_api(app: FastAPI, service: Service) -> None:
    one, many = _reply_models(service.settings)

    @app.post("/v1/detect", response_model=one)
    async def detect(submission: schemas.Submission, request: Request) -> Response:
        """Check one document. If it cannot be checked, the result comes with status 422."""
        document = submission.to_document()
        [result] = await service.check(request.user, [document])
        [row] = await _rows(request, [(document, result)])
        return json_reply(row, 422 if result.verdict == "error" else 200)

    @app.post("/v1/detect/batch", response_model=many)
    async def detect_batch(batch: schemas.Batch, request: Request) -> Response:
        """Check several documents."""
        await service.exclude(request, list(map(Document, batch.exclude)))
        documents = [submission.to_document() for submission in batch.documents]
        check = service.check_together if batch.compare else service.check
        checked = list(zip(documents, await check(request.user, documents), strict=True))
        return json_reply({"results": await _rows(request, checked)})

    @app.post("/v1/detect/files", response_model=many, openapi_extra=schemas.FORM)
    async def detect_files(request: Request, table: TableKind | None = None) -> Response:
        """Check uploaded files. Each row of a table is a document.

        With `?table=csv` or `?table=xlsx`, the reply is a spreadsheet of the verdicts.
        """
        async with service.checked_form(request) as checked:
            if table:
                return await table_reply(request, checked, table)
            return json_reply({"results": await _rows(request, checked)})

    @app.get("/.well-known/jwks.json")
    async def public_key() -> dict[str, Any]:
        """Give the public key that checks receipts, as a JSON Web Key Set. 404 without a signer."""
        if app.state.signer is None:
            raise HTTPException(404, "this service signs no receipts; its operator can: --signer")
        return app.state.signer.public()

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """Say that the keys are loaded and requests are answered.

        `"keys": "stale"` is added while the key files cannot be used, and earlier keys serve.
        """
        return {"status": "ok"} | ({"keys": "stale"} if service.keys_are_stale else {})

    @app.get("/metrics", response_class=PlainTextResponse)
    async def metrics(request: Request) -> Response:
        """Give Prometheus metrics."""
        exposition = service.metrics.exposition(trusted=request.user.trusted)
        return Response(exposition, media_type=CONTENT_TYPE_LATEST)


def _reply_models(settings: Settings) -> tuple[Any, Any]:
    """What the API's reference shows for one document, and for several."""
    if not settings.public:
        return schemas.FullResult, schemas.FullResults
    if settings.token is None:
        return schemas.PublicResult, schemas.PublicResults
    return schemas.FullResult | schemas.PublicResult, schemas.FullResults | schemas.PublicResults


async def _rows(request: Request, checked: list[Checked]) -> list[dict[str, Any]]:
    rows = [schemas.result_row(result, trusted=request.user.trusted) for _, result in checked]
    if request.app.state.signer is None:
        return rows
    receipts = await to_thread.run_sync(receipts_of, request, checked)
    return [row | {"receipt": receipt} for row, receipt in zip(rows, receipts, strict=True)]
