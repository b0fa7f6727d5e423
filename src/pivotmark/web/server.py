"""Running an application on a socket."""

import logging
import os
import socket
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from pivotmark.errors import PivotmarkError
from pivotmark.verify.verifier import Verifier
from pivotmark.web.settings import Settings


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


def warm_up(verifier: Verifier) -> None:
    """Compile and load the kernels now, or the first requests would hold up the event loop."""
    texts = [" ".join(f"“Line” {n * m}\r\n" for n in range(30)) for m in range(1, 30)]
    # At so lax a level some are "detected", which reaches the search for passages too.
    Verifier(verifier.keys, test=verifier.test, alpha=0.9).check_many(texts)
    verifier.check(texts[0])


def run(app: ASGIApp, listener: socket.socket, settings: Settings) -> None:
    """Serve until interrupted."""
    # Reader processes start with `python -m`, which would import from the working folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes bad forms' bytes
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # a query string may hold text
        server_header=False,
        ws="none",
        # By default uvicorn believes any local client's X-Forwarded-For, evading the rate limit.
        proxy_headers=bool(settings.proxies),
        forwarded_allow_ips=list(settings.proxies),
        timeout_graceful_shutdown=10,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
