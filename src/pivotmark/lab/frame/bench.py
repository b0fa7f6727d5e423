"""Where a run keeps its work. Nothing finished is ever written to again."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from pivotmark import __version__
from pivotmark.errors import PivotmarkError
from pivotmark.files import write_whole, writing


def digest(*settings: Any) -> str:
    """Of anything that JSON can hold, and of arrays."""
    spelt = json.dumps(settings, sort_keys=True, default=_array_digest)
    return hashlib.sha256(spelt.encode()).hexdigest()[:32]


def _array_digest(array: Any) -> list[Any]:
    return [array.shape, hashlib.sha256(array.tobytes()).hexdigest()]


@dataclass(frozen=True, slots=True)
class Bench:
    """An output folder and a seed."""

    output: Path
    seed: int = 0

    def __post_init__(self) -> None:
        with self._scratch():  # an unwritable folder must fail before the work, not after it
            pass

    def rng(self, *settings: Any) -> np.random.Generator:
        """Random numbers that depend on the seed and these settings alone."""
        return np.random.default_rng(int(digest(self.seed, *settings), 16))

    def cell(self, settings: Sequence[Any] | None, compute: Callable[[], Any]) -> Any:
        """`compute()`, which JSON can hold, or what it gave an earlier run of the same settings.

        `settings` must name all that the value depends on. None means that it cannot be named.
        """
        if settings is None:
            return compute()
        path = self.output / "cache" / f"{digest(__version__, self.seed, *settings)}.json"
        with suppress(OSError, ValueError):
            return json.loads(path.read_bytes())
        value = compute()
        with writing(f"to {self.output}"):
            path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, json.dumps(value), "cache file")
        return value

    def publish(self, name: str, write: Callable[[Path], None]) -> Path:
        """Let `write` fill a folder, which then appears whole under the first free number."""
        with self._scratch() as scratch:
            write(scratch)
            folders = (self.output / f"{name}-{number}" for number in count(1))
            return scratch.rename(next(folder for folder in folders if not folder.exists()))

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        scratch = self.output / "cache" / f"partial-{uuid.uuid4().hex}"
        try:
            scratch.mkdir(parents=True)
            yield scratch
        except OSError as error:
            raise PivotmarkError(f"cannot write to {self.output}: {error.strerror}") from None
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
