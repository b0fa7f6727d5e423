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
        deadline = asyncio.get_running_loop().time() + SECONDS_TO_SEND
        received = 0

        async def receive_within_limits() -> Message:
            nonlocal received
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "the request took too long to arrive") from None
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
