"""The work on one part, the same on a local core and on a cluster."""

import math
import os
import pickle
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import compress

from pivotmark.documents.document import Document
from pivotmark.scan import table
from pivotmark.scan.parts import Checked, Job, Looks, Part
from pivotmark.stats.discoveries.prevalence import VISIBLE
from pivotmark.verify.prepared import LARGE_BATCH, in_batches
from pivotmark.verify.result import Result
from pivotmark.verify.verifier import Verifier

_WARM_UP = [
    "A first check loads what is imported lazily, once for all the workers that follow. " * 4
] * 2


class Checker:
    def __init__(self, job: Job) -> None:
        self.job = job
        with _one_visible_core():
            self._verifier = Verifier(
                job.keys, test=job.test, alpha=job.alpha, repair=job.repair, exclude=job.exclude
            )
            words = self._words([Document(text) for text in _WARM_UP])
            table.packed(self._verifier.check_many(_WARM_UP), ["", ""], [1, 2], words)
        self.guard = self._verifier.guard

    def __call__(self, part: Part) -> Checked:
        if part.looks:
            return self._second_look(part, part.looks)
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

        results: list[Result] = []
        words: list[bytes | None] = []
        # A template that lifts one document over the level brings its other holders near it.
        suspect = math.log10(max(VISIBLE, self.job.alpha))
        for batch in in_batches(documents(), tokens=LARGE_BATCH):
            found = self._verifier.check_many(batch)
            chosen = [n for n, result in enumerate(found) if (result.log10_pvalue or 0) <= suspect]
            kept = dict(zip(chosen, self._words([batch[n] for n in chosen]), strict=True))
            results += found
            words += map(kept.get, range(len(batch)))
        return Checked(part.label, table.packed(results, files, rows, words))

    def _words(self, documents: list[Document]) -> list[bytes | None]:
        if not documents:
            return []
        words = self._verifier.comparer.words(documents)
        return [words[row].tobytes() for row in range(len(words))]

    def _second_look(self, part: Part, wanted: Looks) -> Checked:
        looks = pickle.loads(zlib.decompress(wanted.packed))
        files = (table.as_stored(self.guard.name(block.file)) for block in part.blocks)
        blocks = compress(part.blocks, (file in wanted.files for file in files))
        numbered = (each for block in blocks for each in block.documents(self.job.columns))
        read = (document for row, document in numbered if row in wanted.rows)
        indexed = zip(wanted.indices, read, strict=True)
        chosen = [(document, looks[n]) for n, document in indexed if n in looks]
        found = zip(looks, self._verifier.second_looks(chosen), strict=True)
        return Checked(part.label, table.packed_second({n: each for n, each in found if each}))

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
