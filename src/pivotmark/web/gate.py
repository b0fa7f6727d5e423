"""The one middleware that every request passes: access, limits, headers and counting."""

import logging
import time
import traceback

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pivotmark.web.access import Access
from pivotmark.web.capacity import Capacity
from pivotmark.web.refusals import refusal
from pivotmark.web.service import Caller, Service

_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
]
_FORM_ROUTES = ("/v1/detect/files", "/v1/report")
_log = logging.getLogger("pivotmark.web")


class Gate:
    """Plain ASGI, since Starlette's BaseHTTPMiddleware adds a task and a stream to each request."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service
        self._access = Access(service.settings)
        self._capacity = Capacity(service.settings.max_body)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.perf_counter()

        async def send_and_count(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
                route = scope["route"].path if "route" in scope else "other"
                seconds = time.perf_counter() - started
                self._service.metrics.count_request(route, message["status"], seconds)
            await send(message)

        try:
            await self._serve(scope, receive, send_and_count)
        except HTTPException as error:
            await refusal(error)(scope, receive, send_and_count)
        except Exception as error:
            # An exception's message may quote the text, so only its type and place are logged.
            frames = "".join(traceback.format_tb(error.__traceback__))
            _log.error("A request failed with %s at:\n%s", type(error).__name__, frames)
            failure = HTTPException(500, "the check failed inside the service")
            await refusal(failure)(scope, receive, send_and_count)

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
