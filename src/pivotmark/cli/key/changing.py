"""`pivotmark key commit`, `retire` and `revoke`, which rewrite a key's file."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pivotmark.cli.key.output import STANDARD_STREAM, describe, rewrite, save
from pivotmark.errors import PivotmarkError

if TYPE_CHECKING:
    from pivotmark.keys.keyfile import Status

ChangedKey = Annotated[
    Path,
    typer.Argument(
        metavar="KEY", help="The key file to rewrite, or - to go from standard input to output."
    ),
]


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

    piped = path == STANDARD_STREAM
    key = Key.from_json(sys.stdin.buffer.read()) if piped else Key.load(path)
    if check is not None:
        if key.commitment != parse_commitment(check):
            cause = "its secret, settings or salt differ" if key.commitment else "it has no salt"
            print(f"This key does not open the commitment: {cause}.")
            raise typer.Exit(1)
        print("This key opens the commitment: its secret and settings are those that were fixed.")
        describe(key)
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
            rewrite(key := key.with_commitment(), path)
        print(key.commitment)


def retire(path: ChangedKey) -> None:
    """Stop marking with a key. It goes on verifying."""
    _change_status(path, "retired")


def revoke(path: ChangedKey) -> None:
    """Stop marking with a key whose secret has leaked. Its results will say so."""
    _change_status(path, "revoked")


def _change_status(path: Path, status: "Status") -> None:
    from pivotmark.keys.key import Key

    if path == STANDARD_STREAM:
        save(Key.from_json(sys.stdin.buffer.read()).with_status(status), path)
        return
    key = Key.load(path).with_status(status)
    rewrite(key, path)
    describe(key)
