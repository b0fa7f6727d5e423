"""The files of a scan, in bundles of work that are the same on every rerun."""

import hashlib
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pivotmark.documents.inputs import STDIN, list_inputs
from pivotmark.errors import PivotmarkError

_MOST_FILES = 256  # in a bundle


@dataclass(frozen=True, slots=True)
class File:
    name: str  # as the user gave it
    path: str = ""  # absolute, for workers that start elsewhere
    size: int = 0
    times: tuple[int, int] = (0, 0)  # a copy can keep the first; nothing can keep the second
    error: str | None = None

    @classmethod
    def of(cls, name: str, path: str) -> "File":
        try:
            status = os.stat(path)
        except OSError as error:
            return cls(name, path, error=f"cannot be read: {error.strerror}")
        if not stat.S_ISREG(status.st_mode):
            return cls(name, path, error="not a regular file")
        return cls(name, path, status.st_size, (status.st_mtime_ns, status.st_ctime_ns))

    def require_unchanged(self) -> None:
        if not self.error and self != File.of(self.name, self.path):
            raise PivotmarkError(
                f"{self.name} changed during the scan, or a worker cannot see it at {self.path}"
            )


@dataclass(frozen=True, slots=True)
class Bundle:
    """One large file, or a run of small ones."""

    number: int
    files: tuple[File, ...]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


def list_bundles(inputs: Sequence[str], output: Path, part_bytes: int) -> list[Bundle]:
    if STDIN in inputs:
        raise PivotmarkError("a scan cannot resume standard input; give it files or folders")
    files = _list_files(inputs, output)
    if not files:
        raise PivotmarkError(f"the inputs hold no files outside the output folder {output}")
    if all(file.error for file in files):
        raise PivotmarkError(f"nothing to scan: {files[0].name}: {files[0].error}")
    return [Bundle(number, tuple(run)) for number, run in enumerate(_runs(files, part_bytes))]


def fingerprint(bundles: Iterable[Bundle]) -> str:
    """It changes when a file is added, removed, renamed or written to."""
    digest = hashlib.sha256()
    for bundle in bundles:
        for file in bundle.files:
            digest.update(ascii((file.name, file.size, file.times, file.error)).encode())
    return digest.hexdigest()


def _list_files(inputs: Sequence[str], output: Path) -> list[File]:
    """Each file once, leaving out the scan's own results."""
    own = os.path.join(os.path.realpath(output), "")
    files: dict[str, File] = {}
    for found in list_inputs(inputs):
        name = found if isinstance(found, str) else str(found.id)
        path = os.path.join(os.path.realpath(os.path.dirname(name)), os.path.basename(name))
        if path in files or path.startswith(own):
            continue
        files[path] = (
            File.of(name, path) if isinstance(found, str) else File(name, error=found.error)
        )
    return list(files.values())


def _runs(files: Iterable[File], part_bytes: int) -> Iterator[list[File]]:
    run: list[File] = []
    size = 0
    for file in files:
        if run and (size + file.size > part_bytes or len(run) == _MOST_FILES):
            yield run
            run, size = [], 0
        run.append(file)
        size += file.size
    yield run
