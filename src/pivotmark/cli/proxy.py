"""`pivotmark proxy`: mark a chat service by changing one URL."""

import sys
from typing import Annotated

import typer

from pivotmark.cli.generate import PayloadOption
from pivotmark.cli.options import KeysOption
from pivotmark.errors import require_extra
from pivotmark.report.escaping import printable
from pivotmark.web.settings import MEGABYTE, Settings

_DEFAULTS = Settings()


def proxy(
    upstream: Annotated[
        str, typer.Option(metavar="URL", help="The model's server, with or without /v1.")
    ],
    key: KeysOption = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 8001,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address to listen on.")
    ] = _DEFAULTS.host,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name that callers use for this proxy. Repeatable."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The model to probe at start; else the server's first."),
    ] = None,
    temperature_floor: Annotated[
        float | None,
        typer.Option(metavar="T", min=0.1, max=2, help="Raise any lower temperature to this."),
    ] = None,
    pass_unmarkable: Annotated[
        bool,
        typer.Option(
            "--pass-unmarkable", help="Answer, unmarked, the requests that can carry no mark."
        ),
    ] = False,
    timeout: Annotated[
        float,
        typer.Option(
            metavar="SECONDS",
            min=0.01,
            max=86_400,
            help="The longest wait for a token; five times that for an answer's first.",
        ),
    ] = 60.0,
    max_body: Annotated[
        int, typer.Option(metavar="MB", min=1, help="The largest request.")
    ] = _DEFAULTS.max_body // MEGABYTE,
    payload: PayloadOption = None,
) -> None:
    """Serve the OpenAI API in front of a model's server, and mark its prose."""
    require_extra("web", "pivotmark proxy")
    import asyncio

    from pivotmark.generate.upstream.server import Upstream
    from pivotmark.keys.current import CurrentKeys
    from pivotmark.proxy.app import create_app
    from pivotmark.proxy.completions import Completions, Policy
    from pivotmark.proxy.marking_key import NewestKey
    from pivotmark.web import server

    # The proxy has no token of its own: whom to serve is for the upstream to say.
    allowed = tuple(allow_host or ())
    settings = Settings(host, public=True, allowed_hosts=allowed, max_body=max_body * MEGABYTE)
    behind = Upstream(upstream, timeout)
    with server.listen(host, port) as listener:
        keys = CurrentKeys(key, NewestKey(payload))
        assert keys.value is not None
        backend = asyncio.run(behind.probe(model))
        if backend.advice:
            print(f"Note: {printable(backend.advice)}", file=sys.stderr)
        policy = Policy(temperature_floor or 0.0, pass_unmarkable)
        app = create_app(Completions(behind, keys, policy), settings)
        marking = f"marking {backend.name} with key {printable(keys.value.name)}"
        print(f"Serving on {server.url_of(listener)}/v1 ({marking}; Ctrl+C stops it)", flush=True)
        with keys.watching():
            server.run(app, listener)
