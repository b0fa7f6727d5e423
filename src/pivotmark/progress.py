"""Progress bars on standard error, for terminals only."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")


@contextmanager
def progress_bar(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yields the function that advances the bar. A bar inside another stands below it."""
    if not sys.stderr.isatty():
        yield lambda steps: None
        return
    bars = _bars()
    task = bars.add_task(description, total=total)
    bars.start()
    try:
        yield lambda steps: bars.advance(task, steps)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


def counted(description: str, items: Iterable[Item], *, printed: bool = False) -> Iterator[Item]:
    """The items, under a bar. If each is `printed` to a terminal, the bar ends at the first."""
    total, rest, first = len(items) if isinstance(items, Sized) else None, iter(items), []
    with progress_bar(description, total) as advance:
        if printed and sys.stdout.isatty():
            first = list(islice(rest, 1))
        else:
            for item in rest:
                yield item
                advance(1)
    yield from first
    yield from rest


@cache
def _bars() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(text_format_no_percentage="{task.completed:,.0f}"),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
