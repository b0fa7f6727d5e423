"""The routes for people."""

from collections import Counter
from collections.abc import Iterator
from importlib.util import find_spec

from anyio import to_thread
from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from starlette.datastructures import FormData

from pivotmark.documents.document import Document
from pivotmark.report.page import render_report
from pivotmark.report.templating import environment
from pivotmark.verify.result import Result
from pivotmark.web import reference, schemas
from pivotmark.web.attachments import attachments
from pivotmark.web.refusals import json_reply
from pivotmark.web.service import Caller, Service
from pivotmark.web.uploads import name_of, offers_in, with_columns

_PAGES = environment("pivotmark.web")


def add_pages(app: FastAPI, service: Service) -> None:
    settings = service.settings
    access = {"public": settings.public, "takes_token": settings.token is not None}
    reads_pictures = find_spec("rapidocr") is not None

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        quota = settings.quota(trusted=not settings.public)
        takes = {"max_body": settings.max_body, "quota": quota, "reads_pictures": reads_pictures}
        signs = app.state.signer is not None
        return HTMLResponse(_page("home.html", **access, **takes, signs=signs))

    @app.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        explained = {"statuses": reference.STATUSES, "limits": reference.limits(settings)}
        return HTMLResponse(_page("docs.html", **access, **explained, api=app.openapi()))

    @app.post("/v1/report", response_class=HTMLResponse, openapi_extra=schemas.FORM)
    async def report(request: Request) -> Response:
        """Check a text or files, and give a self-contained page."""
        async with service.opened_form(request) as form:
            checked = await service.check_form(request, form, keep_evidence=True)
            page = await to_thread.run_sync(_report, request.user, checked, form)
            if "from_page" not in form:
                return HTMLResponse(page)
            downloads = await to_thread.run_sync(attachments, request, checked)
            return json_reply({"report": page, "downloads": downloads})

    @app.post("/v1/columns", response_model=schemas.Offers, openapi_extra=schemas.FORM_OF_FILES)
    async def columns(request: Request) -> Response:
        """Name the columns of the tables in each file, to choose from. Nothing is checked."""
        shown = request.user.verifier.guard.name
        async with service.opened_form(request) as form:
            offers = await offers_in(form)
        files = [offer._asdict() | {"columns": list(map(shown, offer.columns))} for offer in offers]
        return json_reply({"files": files})


def _report(caller: Caller, checked: list[tuple[Document, Result]], form: FormData) -> str:
    if caller.trusted:
        return render_report(caller.verifier, checked, choices=list(_choices(form)))
    rows = [schemas.result_row(result, trusted=False) for _, result in checked]
    verdicts = Counter(result.verdict for _, result in checked)
    return _page("verdicts.html", rows=rows, verdicts=verdicts, alpha=caller.verifier.alpha)


def _choices(form: FormData) -> Iterator[tuple[str, str]]:
    for file, columns in with_columns(form):
        for column in columns.texts:
            yield "Column checked", f"“{column}” of {name_of(file)}"
        if columns.id:
            yield "Rows named by", f"“{columns.id}” of {name_of(file)}"


def _page(template: str, **values: object) -> str:
    return _PAGES.get_template(template).render(values)
