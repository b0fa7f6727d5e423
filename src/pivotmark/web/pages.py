"""The routes for people."""

from anyio import to_thread
from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse

from pivotmark.report.page import render_report
from pivotmark.report.templating import environment
from pivotmark.web import schemas
from pivotmark.web.service import Service

_PAGES = environment("pivotmark.web")


def add_pages(app: FastAPI, service: Service) -> None:
    settings = service.settings

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return _page(
            "home.html",
            public=settings.public,
            takes_token=settings.token is not None,
            max_body=settings.max_body,
        )

    @app.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        return _page("docs.html", api=app.openapi(), takes_token=settings.token is not None)

    @app.post("/v1/report", response_class=HTMLResponse, openapi_extra=schemas.FORM)
    async def report(request: Request) -> HTMLResponse:
        """Check a text or files, and give a self-contained page."""
        async with service.checked_form(request) as checked:
            if request.user.trusted:
                page = await to_thread.run_sync(render_report, request.user.verifier, checked)
                return HTMLResponse(page)
            rows = [schemas.result_row(result, trusted=False) for _, result in checked]
            return _page("verdicts.html", rows=rows, alpha=service.verifier.alpha)


def _page(template: str, **values: object) -> HTMLResponse:
    return HTMLResponse(_PAGES.get_template(template).render(values))
