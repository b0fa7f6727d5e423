"""The subcommands."""

from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from pivotmark import __version__
from pivotmark.cli.repeats import RefusesRepeats
from pivotmark.schemes import load_scheme

# Each has a module of its name, with a function of that name or a group called NAME_app.
_COMMANDS = ("generate", "proxy", "detect", "scan", "serve", "watch", "rewrite", "demo")
_GROUPS = ("key", "signer", "receipt", "lab")


def app_for(arguments: Sequence[str] = ()) -> typer.Typer:
    """With only the subcommand that the arguments open with, which starts faster; else with all."""
    # Plain help starts faster, and plain tracebacks show no local variables, which may hold keys.
    app = typer.Typer(
        cls=RefusesRepeats,
        callback=options,
        help="Watermark what a language model writes, "
        "and verify it from the text and the key alone.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    names = (*_COMMANDS, *_GROUPS)
    for name in [name for name in arguments[:1] if name in names] or names:
        module = import_module(f"pivotmark.cli.{name}")
        if name in _GROUPS:
            app.add_typer(getattr(module, f"{name}_app"), name=name)
        else:
            app.command()(getattr(module, name))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pivotmark {__version__}")
        raise typer.Exit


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
