"""Bounds on what requests hold at once: their number, their bodies and the time to send them."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

from pivotmark.web.settings import MEGABYTE

MOST_REQUESTS = 2_048
MOST_FULL_BODIES = 8
SMALL_BODY = 64_000  # always has room, so that uploads cannot crowd out pages
SECONDS_TO_SEND = 120.0
SECONDS_OF_SILENCE = 30.0  # in the middle of a body


class Capacity:
    def __init__(self, max_body: int) -> None:
        self._most_bytes = MOST_FULL_BODIES * max_body
        self._requests = 0
        self._bytes = 0

    @contextmanager
    def reserve(self, receive: Receive, declared_size: int, largest: int) -> Iterator[Receive]:
        """Hold a place for one request, and give a `receive` that enforces the limits."""
        _check_size(declared_size, largest)
        if self._requests >= MOST_REQUESTS:
            raise _busy()
        now = asyncio.get_running_loop().time
        deadline = now() + SECONDS_TO_SEND
        received, complete = 0, False

        async def receive_within_limits() -> Message:
            nonlocal received, complete
            if complete:  # only a disconnection can follow, however long the reply takes
                return await receive()
            try:
                async with asyncio.timeout_at(min(deadline, now() + SECONDS_OF_SILENCE)):
                    message = await receive()
            except TimeoutError:
                cause = "the request took too long to arrive"
                raise HTTPException(408, cause, {"Connection": "close"}) from None
            complete = not message.get("more_body")
            size = len(message.get("body", b""))
            received += size
            self._bytes += size
            _check_size(received, largest)  # a chunked body declares no size
            if self._bytes > self._most_bytes and received > SMALL_BODY:
                raise _busy()
            return message

        self._requests += 1
        try:
            yield receive_within_limits
        finally:
            self._requests -= 1
            self._bytes -= received


def _check_size(size: int, largest: int) -> None:
    if size > largest:
        raise HTTPException(413, f"this request may hold at most {largest / MEGABYTE:g} MB")


def _busy() -> HTTPException:
    return HTTPException(503, "the service is busy; try again shortly", {"Retry-After": "1"})
