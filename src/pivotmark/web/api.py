"""The routes for programs."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from pivotmark.documents.document import Document
from pivotmark.verify.result import Result
from pivotmark.web import schemas
from pivotmark.web.refusals import json_reply
from pivotmark.web.service import Service
from pivotmark.web.settings import Settings


def add_api(app: FastAPI, service: Service) -> None:
    one, many = _reply_models(service.settings)

    @app.post("/v1/detect", response_model=one)
    async def detect(submission: schemas.Submission, request: Request) -> Response:
        """Check one document. If it cannot be checked, the result comes with status 422."""
        [result] = await service.check(request.user, [submission.to_document()])
        row = schemas.result_row(result, trusted=request.user.trusted)
        return json_reply(row, 422 if result.verdict == "error" else 200)

    @app.post("/v1/detect/batch", response_model=many)
    async def detect_batch(batch: schemas.Batch, request: Request) -> Response:
        """Check several documents."""
        await service.exclude(request, list(map(Document, batch.exclude)))
        documents = [submission.to_document() for submission in batch.documents]
        check = service.check_together if batch.compare else service.check
        return _results_reply(request, await check(request.user, documents))

    @app.post("/v1/detect/files", response_model=many, openapi_extra=schemas.FORM)
    async def detect_files(request: Request) -> Response:
        """Check uploaded files. Each row of a table is a document."""
        async with service.checked_form(request) as checked:
            return _results_reply(request, [result for _, result in checked])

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
        return schemas.FullResult, schemas.Results
    if settings.token is None:
        return schemas.PublicResult, schemas.PublicResults
    return schemas.FullResult | schemas.PublicResult, schemas.Results | schemas.PublicResults


def _results_reply(request: Request, results: list[Result]) -> Response:
    rows = [schemas.result_row(result, trusted=request.user.trusted) for result in results]
    return json_reply({"results": rows})
