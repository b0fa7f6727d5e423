"""The keys as they are now, for a program that runs while they are added, retired or replaced."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, TypeVar

from pivotmark.errors import PivotmarkError
from pivotmark.keys.folder import files_under
from pivotmark.keys.key import Key, Named, load_keys

Built = TypeVar("Built")

SECONDS_BETWEEN_LOOKS = 1.0
_SECONDS_BETWEEN_RETRIES = 30.0  # the cause may lie outside the files, as a download that failed
_log = logging.getLogger("pivotmark")


class CurrentKeys(Generic[Built]):
    """What `build` makes of the keys in `paths`, made again whenever their files change.

    `value` is replaced only by a finished one, so a request that reads it once is never dropped.
    If the files cannot be used, the earlier value stays, and `problem` says why.
    """

    def __init__(self, paths: Sequence[Named] | None, build: Callable[[list[Key]], Built]) -> None:
        self._paths, self._build = paths, build
        self._seen, self._retry_at = self._look(), 0.0
        self.value = build(load_keys(paths))
        self.problem: str | None = None

    def refresh(self) -> None:
        """Load the keys again if their files have changed."""
        seen = self._look()
        if seen == self._seen and (self.problem is None or time.monotonic() < self._retry_at):
            return
        self._seen = seen
        try:
            keys = load_keys(self._paths)
            self.value, self.problem = self._build(keys), None
        except Exception as error:
            # Only our own messages are known to hold no secret.
            cause = str(error) if isinstance(error, PivotmarkError) else type(error).__name__
            if cause != self.problem:
                _log.warning("The earlier keys stay in use: %r", cause)
            self.problem, self._retry_at = cause, time.monotonic() + _SECONDS_BETWEEN_RETRIES
        else:
            names = ", ".join(f"{key.name!r} ({key.status})" for key in keys)
            _log.warning("The keys are now: %s", names)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Refresh from a thread of its own. Polling also sees network and container mounts."""
        stop = threading.Event()

        def watch() -> None:
            while not stop.wait(SECONDS_BETWEEN_LOOKS):
                self.refresh()

        threading.Thread(target=watch, name="keys", daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def _look(self) -> object:
        """A value that changes when any of the files does."""
        try:
            return [
                (file, _stamp(file))
                for path in map(Path, self._paths or ())
                for file in (files_under(path) if os.path.isdir(path) else [path])
            ]
        except PivotmarkError as error:
            return str(error)


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    if not os.path.isfile(path):  # a pipe, which can be read only once
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
