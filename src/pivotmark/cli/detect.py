"""`pivotmark detect`: documents in, verdicts out."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pivotmark.cli.options import (
    DEFAULT_ALPHA,
    DEFAULT_TEST,
    AlphaOption,
    AssistOption,
    ColumnOption,
    IdColumnOption,
    KeysOption,
    TestOption,
)

if TYPE_CHECKING:
    from pivotmark.documents.document import Document
    from pivotmark.verify.result import Result

SOME_NOT_CHECKED = 1
Checked = tuple["Document", "Result"]


def detect(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...",
            help="Files (documents, tables, chat logs, mail, archives), folders, "
            "or - for standard input.",
        ),
    ],
    key: KeysOption = None,
    test: TestOption = DEFAULT_TEST,
    alpha: AlphaOption = DEFAULT_ALPHA,
    assist: AssistOption = None,
    reference: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="The model's own marked text, from which to estimate how much is intact.",
        ),
    ] = None,
    column: ColumnOption = None,
    id_column: IdColumnOption = None,
    no_repair: Annotated[
        bool, typer.Option("--no-repair", help="Test only the text as given.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one line of JSON for each document.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a printable page.")
    ] = None,
) -> None:
    """Check documents for the watermark: is it there, how much, and where?"""
    from pivotmark.jit import start_interpreted

    start_interpreted()
    from pivotmark.cli.report_file import check_report_path, write_report
    from pivotmark.documents.inputs import read_inputs
    from pivotmark.keys.key import load_keys
    from pivotmark.progress import counted
    from pivotmark.verify.verifier import Verifier

    if report is not None:
        check_report_path(report, [*inputs, *map(str, key or ()), *filter(None, [reference])])
    verifier = Verifier(
        load_keys(key),
        test=test,
        alpha=alpha,
        assist=assist,
        reference=None if reference is None else read_inputs([reference]),
        repair=not no_repair,
    )
    checked: Iterable[Checked] = counted(
        "Checking",
        verifier.check_each(read_inputs(inputs, column=column, id_column=id_column)),
        printed=report is None,
    )
    if report is not None:  # first, so that a reader who leaves early does not cost the report
        checked = list(checked)
        write_report(report, verifier, checked)
    if as_json:
        errors = _print_json(checked)
    else:
        from pivotmark.report.terminal import show

        errors = show(checked, alpha)["error"]
    if errors:
        raise typer.Exit(SOME_NOT_CHECKED)


def _print_json(checked: Iterable[Checked]) -> int:
    """Returns how many documents could not be checked."""
    errors = 0
    for _, result in checked:
        print(json.dumps(result.to_dict()), flush=True)
        errors += result.verdict == "error"
    return errors
