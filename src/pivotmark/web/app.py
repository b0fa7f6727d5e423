"""The ASGI application."""

from typing import TYPE_CHECKING

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from pivotmark import __version__
from pivotmark.keys.current import CurrentKeys
from pivotmark.verify.verifier import Verifier
from pivotmark.web import refusals, schemas
from pivotmark.web.api import add_api
from pivotmark.web.gate import Gate
from pivotmark.web.large_json import LargeJsonRoute
from pivotmark.web.pages import add_pages
from pivotmark.web.service import Caller, Service
from pivotmark.web.settings import Settings

if TYPE_CHECKING:
    from pivotmark.receipts.signer import Signer

_FORM_ROUTES = ("/v1/detect/files", "/v1/report", "/v1/columns")


class _ServiceGate(Gate):
    def __init__(self, app: ASGIApp, service: Service) -> None:
        super().__init__(app, service.settings, service.metrics)
        self._service = service

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        trusted = self._access.admit(scope["method"], scope["path"], headers)
        address = (scope.get("client") or ("",))[0]
        caller = scope["user"] = Caller(address, trusted, self._service.verifier)
        if scope["method"] != "POST":
            return await self._app(scope, receive, send)
        self._service.charge_on_arrival(caller)
        is_form = scope["path"] in _FORM_ROUTES
        largest = self._service.settings.largest_body(trusted=trusted, is_form=is_form)
        declared = int(headers.get(b"content-length", 0))
        with self._capacity.reserve(receive, declared, largest) as limited:
            await self._app(scope, limited, send)


def create_app(
    verifier: Verifier | CurrentKeys[Verifier], settings: Settings, signer: "Signer | None" = None
) -> FastAPI:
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
    app.state.signer = signer
    service = Service(verifier, settings)
    add_api(app, service)
    add_pages(app, service)
    app.add_middleware(_ServiceGate, service=service)
    if settings.token is not None:
        _describe_token(app, optional=settings.public)
    return app


def _describe_token(app: FastAPI, *, optional: bool) -> None:
    """The gate checks the token before FastAPI reads a body, so FastAPI does not know of it."""
    schema = app.openapi()  # kept by the app, which serves it from now on
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"token": []}, {}] if optional else [{"token": []}]
