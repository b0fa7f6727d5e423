"""`pivotmark key new`, `import`, `export` and `show`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pivotmark.cli.key.output import STANDARD_STREAM, describe, save
from pivotmark.errors import PivotmarkError
from pivotmark.keys.engines import ENGINES
from pivotmark.schemes import BUILT_IN, MEANING
from pivotmark.settings import assignment
from pivotmark.units.alphabet import NAMED, PREFIX

if TYPE_CHECKING:
    pass

Engine = Annotated[str, typer.Argument(metavar="ENGINE", help=f"One of: {', '.join(ENGINES)}.")]
KeyPath = Annotated[
    Path | None,
    typer.Argument(metavar="[KEY]", help="The key file. [default: the key in PIVOTMARK_KEY]"),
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
    save(
        Key.new(tokenizer, scheme, name=name, engine=engine, device=device, settings=settings),
        output,
    )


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
    save(Key.from_engine(engine, settings, tokenizer=tokenizer, name=name, device=device), output)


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


def show(path: KeyPath = None) -> None:
    """Print all of a key but its secret."""
    from pivotmark.keys.key import Key

    describe(Key.load(path))


def _name_for(output: Path) -> str | None:
    return None if output == STANDARD_STREAM else output.stem
