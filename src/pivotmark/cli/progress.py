"""A count of finished documents on standard error, when that is a terminal."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_TICK = 0.25  # seconds
_ERASE = "\r\x1b[K"


def counted_on_terminal(items: Iterable[Item]) -> Iterator[Item]:
    """Pass the items on. The count shows only while one is awaited, so never amid output."""
    if not sys.stderr.isatty():
        yield from items
        return
    done, shown, started = 0, False, time.monotonic()
    line, finished = threading.Lock(), threading.Event()

    def draw() -> None:
        nonlocal shown
        while not finished.wait(_TICK):
            with line:
                if not finished.is_set():
                    seconds = time.monotonic() - started
                    sys.stderr.write(f"{_ERASE}Checking: {done:,} done, {seconds:.0f} s")
                    shown = True

    def erase() -> None:
        nonlocal shown
        if shown:
            sys.stderr.write(_ERASE)
            shown = False

    threading.Thread(target=draw, daemon=True).start()
    try:
        for item in items:
            with line:
                erase()
                done += 1
                yield item
    finally:
        finished.set()
        with line:
            erase()
