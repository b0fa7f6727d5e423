"""The work on one part, the same on a local core and on a cluster."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from pivotmark.documents.document import Document
from pivotmark.scan import table
from pivotmark.scan.parts import Checked, Job, Part
from pivotmark.verify.verifier import Verifier

_WARM_UP = [
    "A first check loads what is imported lazily, once for all the workers that follow. " * 4
] * 2


class Checker:
    def __init__(self, job: Job) -> None:
        self.job = job
        with _one_visible_core():
            self._verifier = Verifier(job.keys, test=job.test, alpha=job.alpha, repair=job.repair)
            table.packed(self._verifier.check_many(_WARM_UP), ["", ""], [1, 2])
        self.guard = self._verifier.guard

    def __call__(self, part: Part) -> Checked:
        files: list[str] = []
        rows: list[int | None] = []
        columns = self.job.columns

        def documents() -> Iterator[Document]:
            for block in part.blocks:
                file = self.guard.name(block.file)
                for row, document in block.documents(columns):
                    files.append(file)
                    rows.append(row)
                    yield document

        results = self._verifier.check_many(documents())
        return Checked(part.label, table.packed(results, files, rows))

    def __reduce__(self) -> tuple[type, tuple[Job]]:
        return Checker, (self.job,)


@contextmanager
def _one_visible_core() -> Iterator[None]:
    """tokie has no setting for threads: it counts the cores at its first use, and remembers."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, [cores[os.getpid() % len(cores)]])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
