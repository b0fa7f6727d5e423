"""`pivotmark key`: make, import, export, show, commit to, retire and revoke keys."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from pivotmark.errors import PivotmarkError
from pivotmark.files import writing, written_whole
from pivotmark.keys.engines import ENGINES
from pivotmark.report.escaping import printable
from pivotmark.schemes import BUILT_IN, MEANING
from pivotmark.settings import assignment
from pivotmark.units.alphabet import NAMED, PREFIX

if TYPE_CHECKING:
    from pivotmark.keys.key import Key
    from pivotmark.keys.keyfile import Status

key_app = typer.Typer(
    help="Make, import, export, show, commit to, retire and revoke keys.", no_args_is_help=True
)

_STANDARD_STREAM = Path("-")

Engine = Annotated[str, typer.Argument(metavar="ENGINE", help=f"One of: {', '.join(ENGINES)}.")]
KeyPath = Annotated[
    Path | None,
    typer.Argument(metavar="[KEY]", help="The key file. [default: the key in PIVOTMARK_KEY]"),
]
ChangedKey = Annotated[
    Path,
    typer.Argument(
        metavar="KEY", help="The key file to rewrite, or - to go from standard input to output."
    ),
]
Output = Annotated[
    Path,
    typer.Option(
        "--output",
        "-o",
        metavar="KEY",
        help="The new key file, never overwritten; - prints it, for a secret store.",
    ),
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


@key_app.callback()
def _without_numba() -> None:
    from pivotmark.jit import start_interpreted

    start_interpreted()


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
        typer.Option(
            metavar="NAME",
            help=f"{', '.join(BUILT_IN)}, {MEANING}, or FILE.py:Class. [default: gumbel]",
        ),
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
    """Make a key with a fresh secret. Without --tokenizer it marks words, for every model."""
    from pivotmark.keys.key import Key

    if alphabet is not None:
        if tokenizer is not None:
            raise PivotmarkError("give either --tokenizer NAME or, for sequences, --alphabet NAME")
        tokenizer = f"{PREFIX}{alphabet}"
    if tokenizer == "":
        raise PivotmarkError("--tokenizer is empty; leave it out for a key on words")
    settings = dict(map(assignment, assignments or ()))
    if payload_bits is not None:
        if engine or scheme not in (None, "gumbel", "payload"):
            raise PivotmarkError("a payload needs a native Gumbel key: drop --engine and --scheme")
        scheme, settings["payload_bits"] = "payload", payload_bits
    name = name or _name_for(output)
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
    settings, name = json_object(read_bytes(config, what), what), name or _name_for(output)
    _save(Key.from_engine(engine, settings, tokenizer=tokenizer, name=name, device=device), output)


@key_app.command()
def export(
    engine: Engine,
    path: KeyPath = None,
    key_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="For vllm: put the secret in this new file, and print its name."
        ),
    ] = None,
) -> None:
    """Print the settings to give the engine. Without --key-file, they hold the secret."""
    from pivotmark.keys.key import Key

    settings = Key.load(path).export(engine)
    if key_file is not None:
        if engine != "vllm":
            raise PivotmarkError(f"{engine} has no key_file; save these settings as a file")
        from pivotmark.keys.engines.vllm import with_key_file

        settings = with_key_file(settings, key_file)
    print(json.dumps(settings))


@key_app.command()
def show(path: KeyPath = None) -> None:
    """Print all of a key but its secret."""
    from pivotmark.keys.key import Key

    _describe(Key.load(path))


@key_app.command()
def commit(
    path: Annotated[
        Path | None,
        typer.Argument(
            metavar="[KEY]",
            help="The key file; - passes it from standard input to output. "
            "[default: the key in PIVOTMARK_KEY]",
        ),
    ] = None,
    check: Annotated[
        str | None,
        typer.Option(
            metavar="VALUE", help="For an auditor: exit 0 only if the key opens this commitment."
        ),
    ] = None,
) -> None:
    """Print a value to publish, which fixes the key and reveals nothing of it."""
    from pivotmark.keys.commitment import parse_commitment
    from pivotmark.keys.key import Key

    piped = path == _STANDARD_STREAM
    key = Key.from_json(sys.stdin.buffer.read()) if piped else Key.load(path)
    if check is not None:
        if key.commitment != parse_commitment(check):
            cause = "its secret, settings or salt differ" if key.commitment else "it has no salt"
            print(f"This key does not open the commitment: {cause}.")
            raise typer.Exit(1)
        print("This key opens the commitment: its secret and settings are those that were fixed.")
        _describe(key)
    elif piped:
        key = key.with_commitment()
        print(key.to_json(), end="")
        print(f"Commitment: {key.commitment}", file=sys.stderr)
    else:
        if key.commitment is None:
            if path is None:
                raise PivotmarkError(
                    "this key has no salt yet: pipe it through `pivotmark key commit -`, and put "
                    "the output in your secret store"
                )
            _rewrite(key := key.with_commitment(), path)
        print(key.commitment)


@key_app.command()
def retire(path: ChangedKey) -> None:
    """Stop marking with a key. It goes on verifying."""
    _change_status(path, "retired")


@key_app.command()
def revoke(path: ChangedKey) -> None:
    """Stop marking with a key whose secret has leaked. Its results will say so."""
    _change_status(path, "revoked")


def _change_status(path: Path, status: "Status") -> None:
    from pivotmark.keys.key import Key

    if path == _STANDARD_STREAM:
        _save(Key.from_json(sys.stdin.buffer.read()).with_status(status), path)
        return
    key = Key.load(path).with_status(status)
    _rewrite(key, path)
    _describe(key)


def _rewrite(key: "Key", path: Path) -> None:
    if not path.is_file():
        raise PivotmarkError(f"{path} cannot be rewritten; give - and pipe the key through")
    with writing(f"the key {path}"), written_whole(path, private=True) as draft:
        draft.write_bytes(key.to_json().encode())
    print("Replace every other copy of this key with this file.", file=sys.stderr)


def _name_for(output: Path) -> str | None:
    return None if output == _STANDARD_STREAM else output.stem


def _save(key: "Key", path: Path) -> None:
    if path == _STANDARD_STREAM:
        print(key.to_json(), end="")
        _describe(key, sys.stderr)
        return
    key.save(path)
    _describe(key)
    print(printable(f"Saved to {path}. Keep it secret, and keep a backup."), file=sys.stderr)


def _describe(key: "Key", stream: TextIO | None = None) -> None:
    for label, value in key.describe().items():
        print(f"{label:12} {printable(value)}", file=stream)
    for caution in key.cautions():
        print(f"Warning: {caution}.", file=sys.stderr)
