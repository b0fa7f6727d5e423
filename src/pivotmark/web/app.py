"""The ASGI application."""

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from pivotmark import __version__
from pivotmark.keys.current import CurrentKeys
from pivotmark.verify.verifier import Verifier
from pivotmark.web import refusals, schemas
from pivotmark.web.api import add_api
from pivotmark.web.gate import Gate
from pivotmark.web.large_json import LargeJsonRoute
from pivotmark.web.pages import add_pages
from pivotmark.web.service import Service
from pivotmark.web.settings import Settings


def create_app(verifier: Verifier | CurrentKeys[Verifier], settings: Settings) -> FastAPI:
    app = FastAPI(
        title="pivotmark",
        version=__version__,
        summary="Check whether a text carries a language model's watermark.",
        # The stock pages load their scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        # FastAPI's telemetry would hand request bodies and exception messages to any exporter.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        responses={"4XX": {"model": schemas.Refusal, "description": "Refused"}},
        exception_handlers={
            HTTPException: refusals.on_refusal,
            RequestValidationError: refusals.on_invalid_body,
        },
    )
    app.router.route_class = LargeJsonRoute
    service = Service(verifier, settings)
    add_api(app, service)
    add_pages(app, service)
    app.add_middleware(Gate, service=service)
    if settings.token is not None:
        _describe_token(app, optional=settings.public)
    return app


def _describe_token(app: FastAPI, *, optional: bool) -> None:
    """The gate checks the token before FastAPI reads a body, so FastAPI does not know of it."""
    schema = app.openapi()  # kept by the app, which serves it from now on
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"token": []}, {}] if optional else [{"token": []}]
