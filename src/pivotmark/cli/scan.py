"""`pivotmark scan`: a corpus in, Parquet and a summary page out."""

import os
from pathlib import Path
from typing import Annotated

import typer

from pivotmark.cli.detect import SOME_NOT_CHECKED, read_excluded
from pivotmark.cli.options import (
    DEFAULT_ALPHA,
    DEFAULT_TEST,
    AlphaOption,
    ColumnOption,
    ExcludeOption,
    IdColumnOption,
    KeysOption,
    TestOption,
)


def scan(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...",
            help="JSON Lines, Parquet or any other files that detect reads, or folders of them.",
        ),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FOLDER", help="A new folder, or that of a stopped scan."
        ),
    ],
    key: KeysOption = None,
    column: ColumnOption = None,
    id_column: IdColumnOption = None,
    exclude: ExcludeOption = None,
    fdr: Annotated[
        float, typer.Option(metavar="Q", help="Warn of flags with a q-value above this.")
    ] = 0.01,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Cores to use; all by default.")
    ] = None,
    ray: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on Ray: HOST:PORT, auto, or local to start it."),
    ] = None,
    test: TestOption = DEFAULT_TEST,
    alpha: AlphaOption = DEFAULT_ALPHA,
    no_repair: Annotated[
        bool, typer.Option("--no-repair", help="Test only the text as given.")
    ] = False,
) -> None:
    """Check a whole corpus on all cores or a cluster. Run it again to finish a stopped scan."""
    # Each worker gets one core. NumPy and Arrow size their thread pools on import.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    from pivotmark.keys.key import load_keys
    from pivotmark.report.escaping import printable
    from pivotmark.report.wording import could_be_chance, counted, decimal, flagged_count
    from pivotmark.scan.folder import SUMMARY
    from pivotmark.scan.parts import Job
    from pivotmark.scan.run import run_scan
    from pivotmark.scan.summary import fine_percent

    keys = tuple(load_keys(key))
    job = Job(
        keys,
        test,
        alpha,
        not no_repair,
        tuple(column or ()),
        id_column=id_column,
        exclude=tuple(read_excluded(exclude, column)),
    )
    summary = run_scan(job, inputs, output, fdr=fdr, workers=workers, ray=ray)

    counts = ", ".join(f"{n:,} {v.replace('_', ' ')}" for v, n in sorted(summary.verdicts.items()))
    print(f"{counted(summary.verdicts.total(), 'document')}: {counts or 'none'}")
    if summary.prevalence:
        print(f"Flagged: {flagged_count(summary.flagged, summary.groups)}")
        if summary.caution:
            print(summary.caution)
        if summary.flagged > summary.firm:
            print(could_be_chance(summary.flagged - summary.firm, fdr))
        print(
            f"False alarms to expect: at most {decimal(summary.tested * alpha)}, on average\n"
            f"Prevalence: {fine_percent(summary.prevalence.estimate)} of these documents. "
            f"{summary.prevalence_interval}; faint marks can be missed\n"
            '"Not detected" does not mean that a person wrote the text.'
        )
    print(f"Summary: {printable(str(output / SUMMARY))}")
    if summary.verdicts["error"]:
        raise typer.Exit(SOME_NOT_CHECKED)
