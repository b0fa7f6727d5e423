"""Sending a reply while it is being made, and stopping the work when the caller leaves."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import quote

import orjson
from starlette.types import Receive, Scope, Send

from pivotmark.proxy.completions import Outlet
from pivotmark.proxy.errors import status_and_body
from pivotmark.upstream.client import Json

_JSON = [(b"content-type", b"application/json")]
# Without the second, nginx holds a stream back until its buffer is full.
_EVENTS = [(b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no")]


class Delivery:
    """An ASGI response. Its head waits for the first chunk, so early errors keep their status."""

    def __init__(
        self,
        make: Callable[[Outlet], Coroutine[Any, Any, Json | None]],
        on_leaving: Callable[[], None] = lambda: None,
    ) -> None:
        self._make, self._on_leaving = make, on_leaving
        # The next step is on its way to the upstream before a chunk is taken from here.
        self._chunks: asyncio.Queue[Json | None] = asyncio.Queue()
        self._outlet = Outlet(self._chunks.put_nowait, {})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        work = asyncio.create_task(self._make(self._outlet))
        work.add_done_callback(lambda _: self._chunks.put_nowait(None))
        leaving = asyncio.create_task(_until_disconnected(receive))
        leaving.add_done_callback(lambda _: work.cancel())
        try:
            await self._deliver(work, send)
        finally:
            leaving.cancel()

    async def _deliver(self, work: "asyncio.Task[Json | None]", send: Send) -> None:
        is_streaming = False
        while (chunk := await self._chunks.get()) is not None:
            if not is_streaming:
                is_streaming = True
                await self._start(send, 200, _EVENTS)
            await send({"type": "http.response.body", "body": _event(chunk), "more_body": True})
        if work.cancelled():
            return self._on_leaving()
        if isinstance(error := work.exception(), Exception):
            self._outlet.mark = {}
            status, whole = status_and_body(error)
            body = _event(whole) if is_streaming else orjson.dumps(whole)
        elif (reply := work.result()) is None:
            status, body = 200, b"data: [DONE]\n\n"
        else:
            status, body = 200, orjson.dumps(reply)
        if not is_streaming:
            await self._start(send, status, [*_JSON, (b"content-length", b"%d" % len(body))])
        await send({"type": "http.response.body", "body": body})

    async def _start(self, send: Send, status: int, headers: list[tuple[bytes, bytes]]) -> None:
        said = [
            (f"x-pivotmark-{name.replace('_', '-')}".encode(), _header_value(value))
            for name, value in self._outlet.mark.items()
        ]
        await send({"type": "http.response.start", "status": status, "headers": headers + said})


def _header_value(value: bool | str) -> bytes:
    return orjson.dumps(value) if isinstance(value, bool) else quote(value).encode()


def _event(chunk: Json) -> bytes:
    return b"data: %b\n\n" % orjson.dumps(chunk)


async def _until_disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
