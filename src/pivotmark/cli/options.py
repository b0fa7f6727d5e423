"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_TEST = "auto"
DEFAULT_ALPHA = 1e-4

KeysOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--key",
        metavar="KEY",
        help="A key file, or a folder of them. Repeat it for several keys. "
        "Without it, PIVOTMARK_KEY holds a key file's contents.",
    ),
]
ExcludeOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="FILE",
        help="Supplied text, such as an assignment, to leave out where it is quoted. Repeatable.",
    ),
]
SignerOption = Annotated[
    Path | None,
    typer.Option(
        "--signer",
        metavar="SIGNER",
        help="The file that signs receipts. Without it, PIVOTMARK_SIGNER holds its contents.",
    ),
]
TestOption = Annotated[str, typer.Option("--test", metavar="NAME", help="The statistical test.")]
AlphaOption = Annotated[
    float,
    typer.Option(
        "--alpha", metavar="A", help="The highest chance of a false alarm for each document."
    ),
]
AssistOption = Annotated[
    str | None,
    typer.Option(
        "--assist",
        metavar="MODEL",
        help="A small language model that reads what is in doubt: slower, and finds fainter marks. "
        "`ngrams` needs no model, and gains less.",
    ),
]
AssistingServerOption = Annotated[
    str | None,
    typer.Option(
        "--upstream",
        metavar="URL",
        help="A llama.cpp, vLLM or SGLang server whose model assists; --assist then names one of "
        "its models. Text that is in doubt is sent there.",
    ),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="NAME",
        help="The column, JSON field or dotted path that holds the text. Repeat it for several.",
    ),
]
IdColumnOption = Annotated[
    str | None,
    typer.Option("--id-column", metavar="NAME", help="The column or field that names each row."),
]
