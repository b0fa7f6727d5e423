"""A scan from start to end. A rerun takes it up wherever it stopped."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from pivotmark import __version__
from pivotmark.errors import PivotmarkError, require_extra
from pivotmark.keys.key import Key
from pivotmark.progress import progress_bar
from pivotmark.scan.checker import Checker
from pivotmark.scan.corpus import Bundle, fingerprint, list_bundles
from pivotmark.scan.folder import Folder, claimed
from pivotmark.scan.local import check_locally
from pivotmark.scan.parts import Checked, Job, Pending
from pivotmark.scan.results import write_results
from pivotmark.scan.shared_text import second_looks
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
    bundles = list_bundles(inputs, output, job.part_bytes)
    checker = Checker(job)  # wrong settings stop here, before the folder is touched
    connections = ExitStack()

    @cache
    def cluster(address: str) -> Any:
        from pivotmark.scan.cluster import connected

        return connections.enter_context(connected(address, workers))

    def checked(pending: Sequence[Pending]) -> Generator[Checked, None, None]:
        if ray is None:
            return check_locally(checker, pending, workers)
        from pivotmark.scan.cluster import check_on_ray

        return check_on_ray(cluster(ray), job, pending, workers)

    with claimed(output, _manifest(job, bundles)) as folder, connections:
        if not folder.finished:
            if pending := folder.pending(bundles):
                _keep(folder, pending, job, checked(pending))
            for wave in second_looks(folder, bundles):
                _keep_seconds(folder, wave, checked(wave))
            write_results(folder, bundles)
        summary = Summary.of(folder.results(), fdr)
        named = (
            [checker.guard.name(str(name)) for name in names]
            for names in (inputs, [source.id for source in job.exclude])
        )
        summary.write(folder, job, *named)
    return summary


def _keep(
    folder: Folder, pending: Sequence[Pending], job: Job, parts: Generator[Checked, None, None]
) -> None:
    # A compressed file has more parts than its size shows, so the bar can run ahead.
    left = {
        bundle.number: max(bundle.size - len(done) * job.part_bytes, 1)
        for bundle, done, _ in pending
    }
    with closing(parts), progress_bar("Scanning", sum(left.values())) as advance:
        for checked in parts:
            folder.keep(checked)
            bundle, _, last = checked.label
            step = left[bundle] if last else min(job.part_bytes, left[bundle] // 2)
            left[bundle] -= step
            advance(step)


def _keep_seconds(
    folder: Folder, wave: Sequence[Pending], parts: Generator[Checked, None, None]
) -> None:
    total = sum(len(each.looks or ()) for each in wave)
    with closing(parts), progress_bar("Checking shared text", total) as advance:
        for checked in parts:
            folder.keep_second(checked)
            advance(1)


def _identity(key: Key) -> dict[str, str]:
    """What decides the key's verdicts. Retiring it does not spoil a stopped scan."""
    fields = ("name", "id", "scheme", "format", "settings", "device", "tokenizer", "fingerprint")
    return {name: value for name, value in key.describe().items() if name in fields}


def _manifest(job: Job, bundles: Sequence[Bundle]) -> dict[str, Any]:
    texts, excluded = job.columns.texts, [source.text or source.ids for source in job.exclude]
    return {
        "version": __version__,
        "keys": [_identity(key) for key in job.keys],
        "test": job.test,
        "alpha": job.alpha,
        "repair": job.repair,
        "column": list(texts) if len(texts) > 1 else next(iter(texts), None),
        "id column": job.id_column,
        "excluded text": sha256(ascii(excluded).encode()).hexdigest() if excluded else None,
        "part size": job.part_bytes,
        "input files": fingerprint(bundles),
    }
