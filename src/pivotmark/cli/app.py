"""The subcommands."""

from typing import Annotated

import typer

from pivotmark import __version__
from pivotmark.cli.demo import demo
from pivotmark.cli.detect import detect
from pivotmark.cli.generate import generate
from pivotmark.cli.key import key_app
from pivotmark.cli.lab import lab_app
from pivotmark.cli.proxy import proxy
from pivotmark.cli.receipt import receipt_app
from pivotmark.cli.repeats import RefusesRepeats
from pivotmark.cli.rewrite import rewrite
from pivotmark.cli.scan import scan
from pivotmark.cli.serve import serve
from pivotmark.cli.signer import signer_app
from pivotmark.cli.watch import watch
from pivotmark.schemes import load_scheme

# Plain help starts faster, and plain tracebacks show no local variables, which may hold keys.
app = typer.Typer(
    cls=RefusesRepeats,
    help="Watermark what a language model writes, and verify it from the text and the key alone.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(key_app, name="key")
app.add_typer(signer_app, name="signer")
app.add_typer(receipt_app, name="receipt")
app.add_typer(lab_app, name="lab")
for command in (generate, proxy, detect, scan, serve, watch, rewrite, demo):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pivotmark {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
    schemes: Annotated[
        list[str] | None,
        typer.Option(
            "--scheme",
            metavar="FILE.py:Class",
            envvar="PIVOTMARK_SCHEMES",
            help="Run this file, so that keys of its scheme can be used. Repeatable.",
        ),
    ] = None,
) -> None:
    """The options that stand before a subcommand."""
    for scheme in schemes or ():
        load_scheme(scheme)
