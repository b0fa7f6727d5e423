"""`pivotmark serve`: the web page and the HTTP API."""

import os
from pathlib import Path
from typing import Annotated

import typer

from pivotmark.cli.options import (
    DEFAULT_ALPHA,
    DEFAULT_TEST,
    AlphaOption,
    AssistingServerOption,
    AssistOption,
    KeysOption,
    SignerOption,
    TestOption,
)
from pivotmark.errors import PivotmarkError, require_extra
from pivotmark.web.settings import MEGABYTE, TOKEN_VARIABLE, Settings

_DEFAULTS = Settings()


def serve(
    key: KeysOption = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 8000,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="Any address but loopback needs a token or --public."),
    ] = _DEFAULTS.host,
    token_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help=f"Holds the bearer token that callers need; or set {TOKEN_VARIABLE}.",
        ),
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Give anyone the verdict alone, under a rate limit.")
    ] = False,
    rate: Annotated[
        int, typer.Option(metavar="N", min=1, help="Documents a minute for each public client.")
    ] = _DEFAULTS.rate,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name that callers use for this server. Repeatable."),
    ] = None,
    proxy: Annotated[
        list[str] | None,
        typer.Option(metavar="ADDRESS", help="A proxy whose X-Forwarded-For is true. Repeatable."),
    ] = None,
    max_body: Annotated[
        int, typer.Option(metavar="MB", min=1, help="The largest request.")
    ] = _DEFAULTS.max_body // MEGABYTE,
    test: TestOption = DEFAULT_TEST,
    alpha: AlphaOption = DEFAULT_ALPHA,
    assist: AssistOption = None,
    upstream: AssistingServerOption = None,
    signer: SignerOption = None,
) -> None:
    """Serve a page for checking texts and files, and an HTTP API."""
    require_extra("web", "pivotmark serve")
    settings = Settings(
        host=host,
        token=_read_token(token_file),
        public=public,
        rate=rate,
        allowed_hosts=tuple(allow_host or ()),
        proxies=tuple(proxy or ()),
        max_body=max_body * MEGABYTE,
    )

    from pivotmark.keys.current import CurrentKeys
    from pivotmark.keys.key import KEY_VARIABLE, Key
    from pivotmark.receipts.issuing import warn_of_uncommitted
    from pivotmark.receipts.signer import SIGNER_VARIABLE, Signer
    from pivotmark.verify.verifier import Verifier
    from pivotmark.web import server
    from pivotmark.web.app import create_app
    from pivotmark.web.service import warmed_up

    signing = Signer.load(signer) if signer or os.environ.get(SIGNER_VARIABLE) else None

    def verifier_of(keys: list[Key]) -> Verifier:
        verifier = Verifier(keys, test=test, alpha=alpha, assist=assist, upstream=upstream)
        if signing:
            verifier.guard.add(signing.secret_value())
            warn_of_uncommitted(keys)
        return warmed_up(verifier)

    with server.listen(host, port) as listener:
        keys = CurrentKeys(key, verifier_of)
        # The processes that read uploads get none of these.
        for secret in (KEY_VARIABLE, SIGNER_VARIABLE, TOKEN_VARIABLE):
            os.environ.pop(secret, None)
        app = create_app(keys, settings, signing)
        print(f"Serving on {server.url_of(listener)} (Ctrl+C stops it)", flush=True)
        with keys.watching():
            server.run(app, listener, settings.proxies)


def _read_token(path: Path | None) -> str | None:
    if path is None:
        return os.environ.get(TOKEN_VARIABLE)
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        # Not its name: someone may have given the token itself by mistake.
        raise PivotmarkError(f"cannot read the token file: {error.strerror}") from None
