"""Connections that do nothing are closed, so that they cannot use up the server's sockets."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

SECONDS_IDLE = 15.0


class TimedConnection(HttpToolsProtocol):
    """Closes one that has not sent a request's headers in time, or does not take its reply.

    uvicorn's own timer starts only after a reply, and any byte stops it for good.
    """

    _timer: asyncio.TimerHandle | None = None
    _unsent = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self in self.connections:
            self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._timer:
            self._timer.cancel()

    def _start_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._unsent = self.transport.get_write_buffer_size()
        self._timer = self.loop.call_later(SECONDS_IDLE, self._close_unless_busy)

    def _close_unless_busy(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        answering = self.cycle is not None and not self.cycle.response_complete
        if unsent != self._unsent or (answering and not unsent):
            self._start_timer()
        else:
            self.transport.abort()
