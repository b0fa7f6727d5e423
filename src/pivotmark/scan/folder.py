"""The output folder. Only the process that holds its lock writes, and only whole files appear.

Readers of Parquet skip the names that start with an underscore.
"""

import errno
import json
import os
import shutil
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from pivotmark.errors import PivotmarkError
from pivotmark.files import is_unfinished, written_whole
from pivotmark.scan.corpus import Bundle
from pivotmark.scan.parts import Checked, Label, Pending
from pivotmark.scan.table import unpacked

SUMMARY, LISTS = "_summary.html", "_detected"
_MANIFEST, _LOCK, _WORK, _FINISHED = "_scan.json", "_lock", "_work", "_SUCCESS"
_LAST = "last"
_LOCK_WAIT = 2  # seconds; the workers of a killed scan take a moment to go


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def finished(self) -> bool:
        return (self.path / _FINISHED).exists()

    def pending(self, bundles: Sequence[Bundle]) -> list[Pending]:
        left = []
        for bundle in bundles:
            kept = self._kept(bundle)
            if not any(p.suffix == f".{_LAST}" and n < len(kept) for n, p in kept.items()):
                left.append(Pending(bundle, set(kept)))
        return left

    def keep(self, checked: Checked) -> None:
        bundle, number, last = checked.label
        (self.path / _WORK / str(bundle)).mkdir(parents=True, exist_ok=True)
        with self.writing(f"{_WORK}/{bundle}/{number}.{_LAST if last else 'more'}") as file:
            file.write(checked.rows)

    def second(self, label: Label) -> Path:
        """Where a part's second look is kept."""
        return self.path / _WORK / str(label.bundle) / f"second-{label.number}"

    def keep_second(self, checked: Checked) -> None:
        with self.writing(str(self.second(checked.label).relative_to(self.path))) as file:
            file.write(checked.rows)

    def parts(self, bundles: Sequence[Bundle]) -> Iterator[tuple[Label, Any]]:
        """The kept parts, in the order of the input."""
        for bundle in bundles:
            kept, number = self._kept(bundle), 0
            while number in kept and kept[number].suffix != f".{_LAST}":
                yield Label(bundle.number, number, False), read_part(kept[number])
                number += 1
            if number not in kept:
                raise PivotmarkError(
                    f"a part of {bundle.files[0].name} is missing; run the same command again"
                )
            yield Label(bundle.number, number, True), read_part(kept[number])

    def finish(self, results: Sequence[str]) -> None:
        with self.writing(_FINISHED) as file:
            file.write("\n".join(results).encode())

    def results(self) -> list[Path]:
        """The Parquet files of a finished scan, whose parts are no longer needed."""
        shutil.rmtree(self.path / _WORK, ignore_errors=True)
        return self._listed()

    def require_whole(self) -> None:
        """Stop if a finished scan's results have been lost or damaged since."""
        for path in self._listed() or [self.path / _FINISHED]:
            try:
                with pq.ParquetFile(path, pre_buffer=False) as file:
                    whole = "verdict" in file.schema_arrow.names
                    deque(file.iter_batches(use_threads=False), maxlen=0)
            except (OSError, ValueError, pa.ArrowException):
                whole = False
            if not whole:
                state = "damaged" if os.path.exists(path) else "gone"
                raise PivotmarkError(f"{path} is {state}; scan again into an empty folder")

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        # No suffix, or a search for *.parquet would find half a file.
        with written_whole(self.path / name, suffix="") as draft, draft.open("wb") as file:
            yield file

    def _listed(self) -> list[Path]:
        names = (self.path / _FINISHED).read_text(errors="replace").split()
        return [self.path / name for name in names]

    def _kept(self, bundle: Bundle) -> dict[int, Path]:
        return {int(p.stem): p for p in (self.path / _WORK / str(bundle.number)).glob("[0-9]*")}


def read_part(path: Path) -> Any:
    data = path.read_bytes()
    try:
        return unpacked(data)
    except (OSError, StopIteration, pa.ArrowException):
        path.unlink()
        raise PivotmarkError(f"{path} was damaged; run the same command again") from None


@contextmanager
def claimed(path: Path, manifest: dict[str, Any]) -> Iterator[Folder]:
    """The folder, for this scan alone. It must be new, empty, or from a run of the same scan."""
    try:
        if path.exists() and not path.is_dir():
            raise PivotmarkError(f"{path} is a file; -o names a folder")
        path.mkdir(parents=True, exist_ok=True)
        names = {name for name in os.listdir(path) if not name.startswith(".")}
        if _MANIFEST not in names and names - {_LOCK, "lost+found"}:
            raise PivotmarkError(f"{path} holds other files; scan into a new or empty folder")
        with FileLock(path / _LOCK, timeout=_LOCK_WAIT):
            folder = Folder(path)
            if (path / _MANIFEST).exists():
                _require_same(path, manifest)
            else:
                with folder.writing(_MANIFEST) as file:
                    file.write(json.dumps(manifest, indent=2).encode())
            for left_by_a_kill in filter(is_unfinished, path.iterdir()):
                left_by_a_kill.unlink()
            if folder.finished:
                folder.require_whole()
            yield folder
    except Timeout:
        raise PivotmarkError(f"another scan is writing to {path}") from None
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise PivotmarkError(
                f"the disk of {path} is full; the finished parts are kept, so free some space "
                "and run the same command again"
            ) from None
        raise PivotmarkError(f"cannot write to {path}: {error.strerror or error}") from None


def _require_same(path: Path, manifest: dict[str, Any]) -> None:
    try:
        earlier = dict(json.loads((path / _MANIFEST).read_bytes()))
        earlier, manifest = _comparable(earlier), _comparable(manifest)
    except (ValueError, TypeError, KeyError):
        raise PivotmarkError(f"{path / _MANIFEST} is damaged; scan into a new folder") from None
    # Each row's p-value holds whichever version found it, so an upgrade may finish a scan.
    settings = {name: value for name, value in manifest.items() if name != "version"}
    if changed := [name for name, value in settings.items() if earlier.get(name) != value]:
        raise PivotmarkError(
            f"{path} holds a scan that differs from this one in: {', '.join(changed)}; results "
            "are never mixed, so scan into a new folder or delete that one"
        )


def _comparable(manifest: dict[str, Any]) -> dict[str, Any]:
    """A key's file version and its tokenizer's whereabouts change no result."""
    keys = [(key["name"], key["id"], key.get("status", "active")) for key in manifest["keys"]]
    return manifest | {"keys": keys}
