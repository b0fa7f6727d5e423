"""`pivotmark key`: make, import, export, show, commit to, retire and revoke keys."""

import typer

from pivotmark.cli.key.changing import commit, retire, revoke
from pivotmark.cli.key.making import export, import_, new, show

key_app = typer.Typer(
    help="Make, import, export, show, commit to, retire and revoke keys.", no_args_is_help=True
)
for command in (new, import_, export, show, commit, retire, revoke):
    key_app.command(command.__name__.rstrip("_"))(command)


@key_app.callback()
def _without_numba() -> None:
    from pivotmark.jit import start_interpreted

    start_interpreted()
