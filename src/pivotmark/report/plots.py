"""The look that all plots share. Importing this needs the `lab` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from pivotmark.files import written_whole


@contextmanager
def panels(path: Path, count: int = 1, *, width: float = 5.2) -> Iterator[list[Any]]:
    """Axes side by side, saved to `path` on leaving."""
    figure = Figure(figsize=(width * count, 3.9), layout="constrained")
    axes = list(figure.subplots(1, count, squeeze=False)[0])
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.grid(alpha=0.25)
    yield axes
    with written_whole(path) as draft:
        figure.savefig(draft, dpi=110)
