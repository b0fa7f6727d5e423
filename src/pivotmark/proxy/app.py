"""The ASGI application."""

from functools import partial
from urllib.parse import quote

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect
from starlette.requests import Request as HttpRequest
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from pivotmark.proxy.completions import Completions
from pivotmark.proxy.delivery import Delivery
from pivotmark.proxy.errors import status_and_body
from pivotmark.proxy.request import Request
from pivotmark.upstream.client import Client
from pivotmark.upstream.openai_api import CHAT, COMPLETIONS
from pivotmark.web.gate import Gate
from pivotmark.web.refusals import json_reply
from pivotmark.web.settings import Settings


def create_app(completions: Completions, settings: Settings) -> Starlette:
    """Only these routes are served: any other of the upstream's would write without a mark."""
    metrics = completions.metrics

    def client_of(http: HttpRequest) -> Client:
        authorization = dict(http.scope["headers"]).get(b"authorization")
        return completions.upstream.client.authorized(authorization)

    async def complete(http: HttpRequest, is_chat: bool) -> ASGIApp:
        try:
            request = Request(await http.body(), is_chat=is_chat)
        except ClientDisconnect:
            raise HTTPException(400, "the request broke off") from None
        make = partial(completions.reply, request, client_of(http))
        return Delivery(make, partial(metrics.count_broken_off, "caller"))

    async def models(http: HttpRequest) -> ASGIApp:
        return Delivery(lambda _: client_of(http).call("/v1/models", midway=True))

    async def model(http: HttpRequest) -> ASGIApp:
        name = http.path_params["name"]
        if ".." in name.split("/"):
            raise HTTPException(404, "no model has that name")
        return Delivery(lambda _: client_of(http).call(f"/v1/models/{quote(name)}", midway=True))

    async def health(http: HttpRequest) -> Response:
        if completions.keys.value is None:
            raise HTTPException(503, "the proxy has no active key to mark with")
        return json_reply({"status": "ok"})

    async def counts(http: HttpRequest) -> Response:
        return Response(metrics.exposition(trusted=True), media_type=CONTENT_TYPE_LATEST)

    async def on_refusal(http: HttpRequest, error: Exception) -> Response:
        return _refusal(error)

    return Starlette(
        routes=[
            Route(CHAT, partial(complete, is_chat=True), methods=["POST"]),
            Route(COMPLETIONS, partial(complete, is_chat=False), methods=["POST"]),
            Route("/v1/models", models),
            Route("/v1/models/{name:path}", model),
            Route("/healthz", health),
            Route("/metrics", counts),
        ],
        middleware=[Middleware(_ProxyGate, settings, completions)],
        exception_handlers={HTTPException: on_refusal},
    )


class _ProxyGate(Gate):
    def __init__(self, app: ASGIApp, settings: Settings, completions: Completions) -> None:
        super().__init__(app, settings, completions.metrics)
        self._largest = settings.max_body

    def _refusal(self, error: HTTPException) -> ASGIApp:
        return _refusal(error)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        self._access.admit(scope["method"], scope["path"], headers)
        declared = int(headers.get(b"content-length", 0))
        with self._capacity.reserve(receive, declared, self._largest) as limited:
            await self._app(scope, limited, send)


def _refusal(error: Exception) -> Response:
    status, body = status_and_body(error)
    return json_reply(body, status, getattr(error, "headers", None))
