"""One kept-alive HTTP/1.1 connection.

A marked answer costs one request a token, and a general client would spend most of the time that
a token may take. This one only writes bytes and feeds uvicorn's parser. It follows no redirect
and reads no proxy variable, so it reaches no host but the one it was opened to.
"""

import asyncio
from contextlib import suppress
from typing import Any

import httptools


class Connection(asyncio.Protocol):
    def __init__(self) -> None:
        self.status = 0  # until the reply's head has come
        self.complete = self.lost = self.reusable = False
        self._body = bytearray()
        self._ends_at_close = True
        self._parser = httptools.HttpResponseParser(self)
        self._loop = asyncio.get_running_loop()
        self._news: asyncio.Future[bool] | None = None

    @property
    def is_read(self) -> bool:
        return self.complete and not self._body

    def send(self, request: bytes) -> None:
        self.status, self.complete, self.reusable, self._ends_at_close = 0, False, False, True
        self._transport.write(request)

    async def read(self, timeout: float) -> bytes:
        """What has come of the body since the last call, once there is any; b"" at its end."""
        while not self._body and not self.complete:
            if self.lost:
                raise ConnectionResetError
            self._news = self._loop.create_future()
            timer = self._loop.call_later(timeout, self._wake, False)
            try:
                if not await self._news:
                    raise TimeoutError
            finally:
                timer.cancel()
        data = bytes(self._body)
        self._body.clear()
        return data

    async def hang_up(self, timeout: float) -> None:
        """Ask the server to stop, and wait until it has."""
        if not self.lost and not self.complete and self._transport.can_write_eof():
            self._transport.write_eof()
            with suppress(ConnectionError, TimeoutError):
                async with asyncio.timeout(timeout):
                    while await self.read(timeout):
                        pass
            self.reusable = False

    def close(self) -> None:
        self.lost = True
        self._transport.abort()

    def _wake(self, in_time: bool = True) -> None:
        if self._news is not None and not self._news.done():
            self._news.set_result(in_time)

    # Called by asyncio.

    def connection_made(self, transport: Any) -> None:
        self._transport: asyncio.Transport = transport

    def data_received(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserError:
            self._ends_at_close = False
            self.close()

    def connection_lost(self, error: Exception | None) -> None:
        self.lost = True
        self.complete |= bool(self.status) and self._ends_at_close and error is None
        self._wake()

    # Called by the parser.

    def on_header(self, name: bytes, value: bytes) -> None:
        if name.lower() in (b"content-length", b"transfer-encoding"):
            self._ends_at_close = False

    def on_headers_complete(self) -> None:
        self.status = self._parser.get_status_code()

    def on_body(self, data: bytes) -> None:
        self._body += data
        self._wake()

    def on_message_complete(self) -> None:
        self.complete, self.reusable = True, self._parser.should_keep_alive()
        self._wake()
