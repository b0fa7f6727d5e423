"""`pivotmark key`: make, import, export and show keys."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pivotmark.errors import PivotmarkError
from pivotmark.keys.engines import ENGINES
from pivotmark.report.escaping import printable
from pivotmark.schemes import BUILT_IN
from pivotmark.units.alphabet import NAMED, PREFIX

if TYPE_CHECKING:
    from pivotmark.keys.key import Key

key_app = typer.Typer(help="Make, import, export and show keys.", no_args_is_help=True)

Engine = Annotated[str, typer.Argument(metavar="ENGINE", help=f"One of: {', '.join(ENGINES)}.")]
KeyPath = Annotated[Path, typer.Argument(metavar="KEY", help="The key file.")]
Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="KEY", help="The new key file; never overwritten.")
]
_TOKENIZER = typer.Option(metavar="NAME", help="The model's tokenizer: a hub name or a folder.")
Name = Annotated[
    str | None, typer.Option(help="What results call this key. [default: the file's name]")
]
Device = Annotated[
    str | None,
    typer.Option(
        metavar="cpu|cuda", help="Where the text is generated, if the format depends on it."
    ),
]


@key_app.command()
def new(
    output: Output,
    tokenizer: Annotated[str | None, _TOKENIZER] = None,
    alphabet: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help=f"In place of a tokenizer: {', '.join(NAMED)}, or its letters."
        ),
    ] = None,
    scheme: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"One of: {', '.join(BUILT_IN)}. [default: gumbel]"),
    ] = None,
    engine: Annotated[
        str | None, typer.Option(metavar="NAME", help="Make the key in this engine's format.")
    ] = None,
    payload_bits: Annotated[
        int | None, typer.Option(metavar="N", help="Carry a number of this many bits in the mark.")
    ] = None,
    name: Name = None,
    device: Device = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="SETTING=VALUE", help="Change a setting, as in context_width=3."
        ),
    ] = None,
) -> None:
    """Make a key with a fresh secret."""
    from pivotmark.keys.key import Key

    if bool(tokenizer) == bool(alphabet):
        raise PivotmarkError("give either --tokenizer NAME or, for sequences, --alphabet NAME")
    tokenizer = tokenizer or f"{PREFIX}{alphabet}"
    settings = dict(map(_setting, assignments or ()))
    if payload_bits is not None:
        if engine or scheme not in (None, "gumbel", "payload"):
            raise PivotmarkError("a payload needs a native Gumbel key: drop --engine and --scheme")
        scheme, settings["payload_bits"] = "payload", payload_bits
    name = name or output.stem
    _save(
        Key.new(tokenizer, scheme, name=name, engine=engine, device=device, settings=settings),
        output,
    )


@key_app.command("import")
def import_(
    engine: Engine,
    tokenizer: Annotated[str, _TOKENIZER],
    config: Annotated[
        Path, typer.Option(metavar="FILE", help="The engine's own settings, as JSON.")
    ],
    output: Output,
    name: Name = None,
    device: Device = None,
) -> None:
    """Make a key from a serving engine's watermark settings."""
    from pivotmark.keys.key import Key
    from pivotmark.keys.keyfile import json_object, read_bytes

    if str(config).lstrip().startswith("{"):
        raise PivotmarkError(
            "--config takes a file: a secret on the command line is seen by others"
        )
    what = f"the settings file {config}"
    settings, name = json_object(read_bytes(config, what), what), name or output.stem
    _save(Key.from_engine(engine, settings, tokenizer=tokenizer, name=name, device=device), output)


@key_app.command()
def export(engine: Engine, path: KeyPath) -> None:
    """Print the settings to give the engine. They hold the secret."""
    from pivotmark.keys.key import Key

    print(json.dumps(Key.load(path).export(engine)))


@key_app.command()
def show(path: KeyPath) -> None:
    """Print all of a key but its secret."""
    from pivotmark.keys.key import Key

    _describe(Key.load(path))


def _setting(assignment: str) -> tuple[str, Any]:
    name, equals, value = assignment.partition("=")
    if not equals:
        raise PivotmarkError("write --set as SETTING=VALUE")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _save(key: "Key", path: Path) -> None:
    key.save(path)
    _describe(key)
    print(printable(f"Saved to {path}. Keep it secret, and keep a backup."), file=sys.stderr)


def _describe(key: "Key") -> None:
    for label, value in key.describe().items():
        print(f"{label:12} {printable(value)}")
    for caution in key.cautions():
        print(f"Warning: {caution}.", file=sys.stderr)
