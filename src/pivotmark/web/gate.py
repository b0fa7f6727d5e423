"""The one middleware that every request passes: access, limits, headers and counting."""

import logging
import time
import traceback
from abc import ABC, abstractmethod

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pivotmark.upstream.blocking import UpstreamUnusable
from pivotmark.web.access import Access
from pivotmark.web.capacity import Capacity
from pivotmark.web.metrics import RequestMetrics
from pivotmark.web.refusals import refusal
from pivotmark.web.settings import Settings

_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
]
_log = logging.getLogger("pivotmark.web")


class Gate(ABC):
    """Plain ASGI, since Starlette's BaseHTTPMiddleware adds a task and a stream to each request."""

    def __init__(self, app: ASGIApp, settings: Settings, metrics: RequestMetrics) -> None:
        self._app, self._metrics = app, metrics
        self._access = Access(settings)
        self._capacity = Capacity(settings.max_body)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.perf_counter()

        async def send_and_count(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
                route = scope["route"].path if "route" in scope else "other"
                seconds = time.perf_counter() - started
                self._metrics.count_request(route, message["status"], seconds)
            await send(message)

        try:
            await self._serve(scope, receive, send_and_count)
        except HTTPException as error:
            await self._refusal(error)(scope, receive, send_and_count)
        except UpstreamUnusable as error:
            log_failure(error)
            failure = HTTPException(502, "the assisting model's server failed; nothing was checked")
            await self._refusal(failure)(scope, receive, send_and_count)
        except Exception as error:
            log_failure(error)
            failure = HTTPException(500, "the request failed inside the service")
            await self._refusal(failure)(scope, receive, send_and_count)

    def _refusal(self, error: HTTPException) -> ASGIApp:
        return refusal(error)

    @abstractmethod
    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Admit the request, and pass it to the application."""


def log_failure(error: BaseException) -> None:
    """An exception's message may quote the text, so only its type and place are logged."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    _log.error("A request failed with %s at:\n%s", type(error).__name__, frames)
