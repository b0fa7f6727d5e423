"""`pivotmark receipt`: check a signed result, offline."""

import json
import shutil
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from pivotmark.errors import InvalidReceipt, PivotmarkError
from pivotmark.report.escaping import printable

DOES_NOT_HOLD = 1

receipt_app = typer.Typer(help="Check signed results.", no_args_is_help=True)


@receipt_app.command()
def check(
    receipt: Annotated[Path, typer.Argument(metavar="RECEIPT", help="The receipt, a .jws file.")],
    public: Annotated[
        Path, typer.Option("--public", metavar="PUBLIC", help="The signer's public key (JWKS).")
    ],
    document: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DOCUMENT]", help="The file that was checked, or its text in a plain file."
        ),
    ] = None,
    commitment: Annotated[
        list[str] | None,
        typer.Option(metavar="VALUE", help="A commitment that the operator published. Repeatable."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print what was signed, if it holds.")
    ] = False,
) -> None:
    """Say what a receipt shows. The exit status is 0 only if all of it holds."""
    from pivotmark.receipts.checking import check_receipt
    from pivotmark.receipts.explaining import explained

    signed, keys = _read(receipt, "receipt"), _read(public, "public key")
    try:
        held = check_receipt(signed, keys, document, commitments=commitment)
    except InvalidReceipt as error:
        print(
            json.dumps({"error": str(error)})
            if as_json
            else printable(f"The receipt does not hold: {error}.")
        )
        raise typer.Exit(DOES_NOT_HOLD) from None
    if as_json:
        print(json.dumps(held.claims))
        return
    lines = list(explained(held))
    print("The receipt holds: it was signed with this public key, and is unchanged.\n")
    width = max(shutil.get_terminal_size().columns, 78)
    for label, text in lines:
        print(textwrap.fill(f"{label:11}{printable(text)}", width, subsequent_indent=" " * 11))


def _read(path: Path, noun: str) -> str:
    from pivotmark.documents.readers.plain import decode
    from pivotmark.keys.keyfile import MOST_BYTES, read_bytes

    if len(data := read_bytes(path, f"the {noun} {path}")) > MOST_BYTES:
        raise PivotmarkError(f"{path} is over {MOST_BYTES >> 20} MB, too large for a {noun}")
    try:
        return decode(data)  # PowerShell's > writes UTF-16
    except PivotmarkError:
        raise PivotmarkError(f"{path} is not text, so it is no {noun}") from None
