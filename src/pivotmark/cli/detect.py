"""`pivotmark detect`: documents in, verdicts out."""

import json
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pivotmark.cli.command_line import command_line
from pivotmark.cli.options import (
    DEFAULT_ALPHA,
    DEFAULT_TEST,
    AlphaOption,
    AssistingServerOption,
    AssistOption,
    ColumnOption,
    ExcludeOption,
    IdColumnOption,
    KeysOption,
    SignerOption,
    TestOption,
)
from pivotmark.errors import PivotmarkError

if TYPE_CHECKING:
    from pivotmark.documents.document import Document
    from pivotmark.verify.result import Result

SOME_NOT_CHECKED = 1
_FROM_A_PIPE = 200_000  # tokens that are compared at once, so that rows follow the input closely
_OUTPUTS = ("as_json", "report", "table", "receipts", "signer")  # these change no result
Checked = tuple["Document", "Result"]


def detect(
    context: typer.Context,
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
    upstream: AssistingServerOption = None,
    reference: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="The model's own marked text, from which to estimate how much is intact.",
        ),
    ] = None,
    column: ColumnOption = None,
    id_column: IdColumnOption = None,
    exclude: ExcludeOption = None,
    no_repair: Annotated[
        bool, typer.Option("--no-repair", help="Test only the text as given.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one line of JSON for each document.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a printable page.")
    ] = None,
    table: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv|.xlsx", help="Also write a spreadsheet of the verdicts."),
    ] = None,
    signer: SignerOption = None,
    receipts: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Also write a signed result for each document."),
    ] = None,
) -> None:
    """Check documents for the watermark: is it there, how much, and where?"""
    from pivotmark.jit import start_interpreted

    start_interpreted()
    from pivotmark.cli.report_file import check_report_path, write_report
    from pivotmark.documents.inputs import STDIN, read_inputs
    from pivotmark.keys.key import load_keys
    from pivotmark.progress import counted
    from pivotmark.verify.together import ROUND
    from pivotmark.verify.verifier import Verifier

    read = [
        str(name) for name in (*inputs, *(key or ()), reference, signer, *(exclude or ())) if name
    ]
    saving = None
    if table or signer or receipts:
        from pivotmark.cli.saving import Saving

        if report and table and report.resolve() == table.resolve():
            raise PivotmarkError("--report and --table name the same file")
        saving = Saving(table, signer, receipts, inputs, read)
    if report is not None:
        check_report_path(report, read)
    verifier = Verifier(
        load_keys(key),
        test=test,
        alpha=alpha,
        assist=assist,
        upstream=upstream,
        reference=None if reference is None else read_inputs([reference]),
        repair=not no_repair,
        exclude=read_excluded(exclude, column),
    )
    checked: Iterable[Checked] = counted(
        "Checking",
        verifier.check_together(
            read_inputs(inputs, column=column, id_column=id_column),
            keep_evidence=report is not None,
            at_once=_FROM_A_PIPE if STDIN in inputs and report is None else ROUND,
        ),
        printed=report is None,
    )
    with saving.of(verifier, checked) if saving else nullcontext(checked) as checked:
        if report is not None:  # first, so that a reader who leaves early does not cost the report
            checked = list(checked)
            write_report(report, verifier, checked, command_line(context, without=_OUTPUTS))
        if as_json:
            errors = _print_json(checked)
        else:
            from pivotmark.report.terminal import show

            errors = show(checked, verifier)["error"]
    if errors:
        raise typer.Exit(SOME_NOT_CHECKED)


def read_excluded(names: Sequence[str] | None, column: Sequence[str] | None) -> list["Document"]:
    """Each file as it stands, or else as a table with the run's columns."""
    from pivotmark.documents.inputs import read_inputs

    documents: list[Document] = []
    for name in names or ():
        found = list(read_inputs([name]))
        if column and any(document.error for document in found):
            found = list(read_inputs([name], column=column))
        documents += found
    return documents


def _print_json(checked: Iterable[Checked]) -> int:
    """Returns how many documents could not be checked."""
    errors = 0
    for _, result in checked:
        print(json.dumps(result.to_dict()), flush=True)
        errors += result.verdict == "error"
    return errors
