"""A scan from start to end. A rerun takes it up wherever it stopped."""

from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from pivotmark import __version__
from pivotmark.errors import PivotmarkError, require_extra
from pivotmark.keys.key import Key
from pivotmark.progress import progress_bar
from pivotmark.scan.checker import Checker
from pivotmark.scan.corpus import Unit, fingerprint, list_units
from pivotmark.scan.folder import SUMMARY, Folder, claimed
from pivotmark.scan.local import check_locally
from pivotmark.scan.parts import Checked, Job, Pending
from pivotmark.scan.results import write_results
from pivotmark.scan.summary import Summary


def run_scan(
    job: Job,
    inputs: Sequence[str],
    output: Path,
    *,
    fdr: float = 0.01,
    workers: int | None = None,
    ray: str | None = None,
) -> Summary:
    if not 0 < fdr < 1:
        raise PivotmarkError("fdr is a fraction of false alarms: above 0 and below 1")
    if ray is not None:
        require_extra("ray", "--ray")
    units = list_units(inputs, output, job.part_bytes)
    checker = Checker(job)  # wrong settings stop here, before the folder is touched
    with claimed(output, _manifest(job, units)) as folder:
        if not folder.finished:
            pending = folder.pending(units)
            if pending and ray is not None:
                from pivotmark.scan.cluster import check_on_ray

                _keep(folder, pending, job, check_on_ray(job, pending, workers, ray))
            elif pending:
                _keep(folder, pending, job, check_locally(checker, pending, workers))
            write_results(folder, units)
        summary = Summary.of(folder.results(), fdr)
        with folder.writing(SUMMARY) as file:
            file.write(
                summary.page(job, [checker.guard.name(str(name)) for name in inputs]).encode()
            )
    return summary


def _keep(
    folder: Folder, pending: Sequence[Pending], job: Job, parts: Generator[Checked, None, None]
) -> None:
    # A compressed file has more parts than its size shows, so the bar can run ahead.
    left = {unit.number: max(unit.size - len(done) * job.part_bytes, 1) for unit, done in pending}
    with closing(parts), progress_bar("Scanning", sum(left.values())) as advance:
        for checked in parts:
            folder.keep(checked)
            unit, _, last = checked.label
            step = left[unit] if last else min(job.part_bytes, left[unit] // 2)
            left[unit] -= step
            advance(step)


def _identity(key: Key) -> dict[str, str]:
    """What decides the key's verdicts. Retiring it does not spoil a stopped scan."""
    fields = ("name", "id", "scheme", "format", "settings", "device", "tokenizer", "fingerprint")
    return {name: value for name, value in key.describe().items() if name in fields}


def _manifest(job: Job, units: Sequence[Unit]) -> dict[str, Any]:
    texts = job.columns.texts
    return {
        "version": __version__,
        "keys": [_identity(key) for key in job.keys],
        "test": job.test,
        "alpha": job.alpha,
        "repair": job.repair,
        "column": list(texts) if len(texts) > 1 else next(iter(texts), None),
        "id column": job.id_column,
        "part size": job.part_bytes,
        "input files": fingerprint(units),
    }
