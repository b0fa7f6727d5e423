"""Running an application on a socket."""

import logging
import os
import socket
from collections.abc import Sequence
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from pivotmark.errors import PivotmarkError
from pivotmark.web.connections import TimedConnection


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise PivotmarkError(f"cannot listen on {host}, port {port}: {cause}") from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(app: ASGIApp, listener: socket.socket, proxies: Sequence[str] = ()) -> None:
    """Serve until interrupted. Only `proxies` are believed about a client's address."""
    # Reader processes start with `python -m`, which would import from the working folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes bad forms' bytes
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # a query string may hold text
        server_header=False,
        http=TimedConnection,
        ws="none",
        # By default uvicorn believes any local client's X-Forwarded-For, evading the rate limit.
        proxy_headers=bool(proxies),
        forwarded_allow_ips=list(proxies),
        timeout_graceful_shutdown=10,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
