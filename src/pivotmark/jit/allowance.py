"""Whether to run a kernel as plain Python or to wait for it to compile, while it is not cached.

Compiling all that a check needs takes as long as interpreting it for a book. So small calls are
interpreted for a few seconds in each process, and from then on every kernel compiles.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

COMPILE_VARIABLE = "PIVOTMARK_COMPILE"

_SECONDS = 6.0
# In one call: a chapter, or a page or two once the work has proved large.
_MOST_TOKENS, _MOST_OF_LARGE_WORK = 32_000, 1000
_SECONDS_OF_LARGE_WORK = 0.7
# The least that a call counts for, so that a loop over texts, or over tokens, soon compiles.
_CHUNK_TOKENS, _LEAST_FOR_A_CHUNK, _LEAST_FOR_A_TEXT = 32, 0.0005, 0.02

_background: set[threading.Thread] = set()


class _ThisThread(threading.local):
    interprets = False  # it is inside an interpreted kernel
    compiles = False


_this_thread = _ThisThread()


class Allowance:
    def __init__(self, note: Path | None) -> None:
        """The file `note` tells later processes of large work, or they would never compile it."""
        self._note, self._spent, self._counted = note, 0.0, 0.0
        self._is_large = note is not None and os.path.exists(note)

    def stand_in(
        self, function: Any, args: tuple[Any, ...], is_cached: Callable[[], bool]
    ) -> Callable[..., Any] | None:
        """What to run in place of the kernel of `function`; None if that should load or compile."""
        if not hasattr(function, "tokens_in") or _this_thread.compiles or _always_compiles():
            return None
        if _this_thread.interprets:
            return function
        if (tokens := function.tokens_in(args)) > _MOST_TOKENS:
            self._is_large = True  # calls of a middling size will be blocks of the same work
            return None
        is_over = self._counted >= _SECONDS or (self._is_large and tokens > _MOST_OF_LARGE_WORK)
        # Even to load from the cache, Numba waits for whatever another thread is compiling.
        if not _background and (is_over or is_cached()):
            return None
        return lambda *args: self._interpret(function, args, tokens)

    def _interpret(self, function: Callable[..., Any], args: tuple[Any, ...], tokens: int) -> Any:
        start, _this_thread.interprets = time.thread_time(), True
        try:
            result = as_plain_python(function, *args)
        finally:
            _this_thread.interprets = False
        seconds = time.thread_time() - start
        self._spent += seconds
        least = _LEAST_FOR_A_TEXT if tokens > _CHUNK_TOKENS else _LEAST_FOR_A_CHUNK
        self._counted += max(seconds, least)
        if self._note and self._spent >= _SECONDS_OF_LARGE_WORK:
            with suppress(OSError):
                self._note.touch()
            self._note = None
        return result


def as_plain_python(function: Callable[..., Any], *args: Any) -> Any:
    with np.errstate(all="ignore"):  # integers wrap, as in a kernel
        return function(*args)


@contextmanager
def compiling() -> Iterator[None]:
    """Compile the kernels that this thread calls, however small the work."""
    before, _this_thread.compiles = _this_thread.compiles, True
    try:
        yield
    finally:
        _this_thread.compiles = before


def compile_in_background(work: Callable[[], object]) -> None:
    """Compile what `work` calls. Until that is done, other threads interpret their small calls."""

    def run() -> None:
        try:
            with compiling():
                work()
        finally:
            _background.remove(thread)

    _background.add(thread := threading.Thread(target=run, name="compiling", daemon=True))
    thread.start()
    if _always_compiles():
        thread.join()


def _always_compiles() -> bool:
    return os.environ.get(COMPILE_VARIABLE, "0") not in ("", "0")
