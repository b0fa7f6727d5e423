"""`pivotmark signer`: the key that signs receipts."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from pivotmark.report.escaping import printable

signer_app = typer.Typer(help="Make the key that signs receipts.", no_args_is_help=True)


@signer_app.command()
def new(
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="SIGNER",
            help="The new file, never overwritten; - prints it, for a secret store.",
        ),
    ],
    name: Annotated[
        str | None,
        typer.Option(help="Who signs, as receipts will say. [default: the file's name]"),
    ] = None,
) -> None:
    """Make a signer with a fresh secret."""
    from pivotmark.receipts.signer import Signer

    if output == Path("-"):
        print((Signer.new(name) if name else Signer.new()).to_json(), end="")
        return
    signer = Signer.new(name or output.stem)
    signer.save(output)
    print(f"name  {printable(signer.name)}\nid    {signer.id}")
    advice = "Keep it secret, and publish what `pivotmark signer public` prints."
    print(printable(f"Saved to {output}. {advice}"), file=sys.stderr)


@signer_app.command()
def public(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[SIGNER]...",
            help="The signer's file, and any earlier ones. [default: PIVOTMARK_SIGNER]",
        ),
    ] = None,
) -> None:
    """Print the public key, as a JSON Web Key Set, with which anyone can check receipts."""
    from pivotmark.receipts.signer import Signer

    signers = [Signer.load(path) for path in paths] if paths else [Signer.load()]
    print(json.dumps({"keys": [k for each in signers for k in each.public()["keys"]]}, indent=2))
