"""JSON and event streams from the upstream, with each failure as an error that names its cause."""

import asyncio
import copy
import os
import re
import ssl
from collections.abc import AsyncGenerator
from typing import Any
from urllib.parse import quote, urlsplit

import orjson

from pivotmark.errors import PivotmarkError
from pivotmark.upstream.connection import Connection

Json = dict[str, Any]

TOKEN_VARIABLE = "PIVOTMARK_UPSTREAM_TOKEN"
TIMEOUT = 60.0
# Before its first token a server may queue the request, load a model and read a long prompt.
FIRST_TOKEN_TIMEOUTS = 5
# What reading a reply of another shape than its API's raises.
MALFORMED = (LookupError, TypeError, AttributeError)
_MOST_IDLE = 64
_SECONDS_TO_HANG_UP = 1.0


class UpstreamError(PivotmarkError):
    """The upstream refused or failed. `error` is what the OpenAI API puts under that name."""

    def __init__(self, status: int, error: Json) -> None:
        super().__init__(f"the upstream answered {status}: {error['message']}")
        self.status, self.error = status, error


class UpstreamFailure(UpstreamError):
    """The upstream gave no usable answer, so the error is in our words."""

    def __init__(self, cause: str, code: str = "upstream_failed", status: int = 502) -> None:
        super().__init__(
            status, {"message": cause, "type": "server_error", "param": None, "code": code}
        )
        self.args = (cause,)


def own_authorization() -> bytes | None:
    """For requests that are made for no caller: probes, `generate` and an assistant's."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not re.fullmatch(r"[ -~]*", token):
        raise PivotmarkError(f"{TOKEN_VARIABLE} must be one line of ASCII")
    return f"Bearer {token}".encode() if token else None


class Client:
    def __init__(self, url: str, timeout: float = TIMEOUT) -> None:
        try:
            parts = urlsplit(url)
            self._port = parts.port or (443 if parts.scheme == "https" else 80)
            usable = parts.scheme in ("http", "https") and parts.hostname and url.isascii()
        except ValueError:
            usable = False
        # Neither message repeats the URL, which may hold a password.
        if not usable or parts.query:
            raise PivotmarkError("the upstream must be a URL such as http://127.0.0.1:8080")
        if "@" in parts.netloc:
            raise PivotmarkError(f"the upstream's URL may hold no password; set {TOKEN_VARIABLE}")
        self._host, self._timeout = parts.hostname, timeout
        self._root = quote(parts.path.rstrip("/").removesuffix("/v1"), safe="/%")
        self.url = f"{parts.scheme}://{parts.netloc}{self._root}"
        self._tls = ssl.create_default_context() if parts.scheme == "https" else None
        self._headers = f"Host: {parts.netloc}\r\nContent-Type: application/json\r\n".encode()
        self._authorization = b""
        self._idle: list[Connection] = []

    def authorized(self, authorization: bytes | None) -> "Client":
        """A client on the same connections that sends this Authorization header, or none."""
        other = copy.copy(self)
        other._authorization = b"Authorization: %b\r\n" % authorization if authorization else b""
        return other

    async def call(self, path: str, body: Json | None = None, *, midway: bool = False) -> Json:
        """GET, or POST the body. `midway` through an answer, less silence is borne."""
        timeout = self._timeout * (1 if midway else FIRST_TOKEN_TIMEOUTS)
        connection, data = await self._ask(path, body, timeout)
        try:
            return await self._whole(connection, data, timeout)
        finally:
            self._release(connection)

    async def events(self, path: str, body: Json) -> AsyncGenerator[Json, None]:
        """The server-sent events of a streamed reply. Closing this cancels the request."""
        timeout = self._timeout * FIRST_TOKEN_TIMEOUTS
        connection, data = await self._ask(path, body, timeout)
        try:
            if connection.status != 200:
                await self._whole(connection, data, timeout)
            rest = b""
            while data:
                *lines, rest = (rest + data).split(b"\n")
                for event in (line[5:].strip() for line in lines if line.startswith(b"data:")):
                    if event == b"[DONE]":
                        return
                    yield _checked(200, event)
                # Some servers send the first event at once, and a tool call only when it is whole.
                data = await self._read(connection, timeout)
            raise UpstreamFailure("the upstream ended its stream before the answer was complete")
        except GeneratorExit:
            # While the server still writes, a request for the same prompt would miss its cache.
            await connection.hang_up(_SECONDS_TO_HANG_UP)
            raise
        finally:
            self._release(connection)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def _ask(self, path: str, body: Json | None, timeout: float) -> tuple[Connection, bytes]:
        """Send the request, and wait for the first bytes of the reply's body."""
        content = b"" if body is None else orjson.dumps(body)
        request = b"%b %b HTTP/1.1\r\n%b%bContent-Length: %d\r\n\r\n%b" % (
            b"GET" if body is None else b"POST",
            (self._root + path).encode(),
            self._headers,
            self._authorization,
            len(content),
            content,
        )
        while True:
            was_idle = bool(self._idle)
            connection = self._idle.pop() if was_idle else await self._connect()
            if was_idle and connection.lost:
                continue
            try:
                connection.send(request)
                return connection, await self._read(connection, timeout)
            except BaseException as error:
                # A server may close an idle connection just as a request sets out on it.
                crossed = was_idle and connection.lost and not connection.status
                connection.close()
                if not (crossed and isinstance(error, UpstreamFailure)):
                    raise

    async def _connect(self) -> Connection:
        try:
            async with asyncio.timeout(self._timeout):
                _, connection = await asyncio.get_running_loop().create_connection(
                    Connection, self._host or "", self._port, ssl=self._tls
                )
        except OSError as error:
            refused = isinstance(error, ConnectionRefusedError)
            cause = "nothing listens there" if refused else error.strerror or "no answer"
            raise UpstreamFailure(f"cannot reach the upstream: {cause}", "upstream_down") from None
        return connection

    async def _read(self, connection: Connection, timeout: float) -> bytes:
        try:
            return await connection.read(timeout)
        except TimeoutError:
            cause = f"the upstream sent nothing for {timeout:g} seconds"
            raise UpstreamFailure(cause, "upstream_timeout", 504) from None
        except ConnectionError:
            cause = "the upstream broke the connection before its answer was complete"
            raise UpstreamFailure(cause, "upstream_down") from None

    async def _whole(self, connection: Connection, data: bytes, timeout: float) -> Json:
        parts = [data]
        while not connection.is_read:
            parts.append(await self._read(connection, timeout))
        return _checked(connection.status, b"".join(parts))

    def _release(self, connection: Connection) -> None:
        if connection.reusable and connection.is_read and len(self._idle) < _MOST_IDLE:
            self._idle.append(connection)
        else:
            connection.close()


def _checked(status: int, data: bytes) -> Json:
    try:
        reply = orjson.loads(data)
    except orjson.JSONDecodeError:
        reply = None
    if status == 200 and isinstance(reply, dict) and not reply.get("error"):
        return reply
    if not isinstance(reply, dict) and status < 400:
        raise UpstreamFailure(f"the upstream answered {status}, and not with a JSON object")
    error = reply.get("error", reply) if isinstance(reply, dict) else None
    if not isinstance(error, dict):
        error = {"message": str(error or data[:200].decode(errors="replace").strip())}
    blank = {"message": "no cause given", "type": "upstream_error", "param": None, "code": None}
    raise UpstreamError(status if status >= 400 else 502, blank | error)
