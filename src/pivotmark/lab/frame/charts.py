"""Rows as charts with error bars."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from pivotmark.lab.frame.figures import FAILED, Rows, caption, grouped

_CROSSED = "failed the control"


@contextmanager
def sheet(
    path: Path, count: int, columns: int, size: tuple[float, float] = (4.0, 3.1), **shared: bool
) -> Iterator[list[Any]]:
    """`count` axes of that size in a grid, saved to `path` on leaving."""
    columns = min(columns, count)
    lines = -(-count // columns)
    style = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}
    sizes = {"font.size": 9, "axes.titlesize": 9.5, "legend.fontsize": 7.5}
    with rc_context(style | sizes | {"legend.frameon": False}):  # type: ignore[arg-type]
        page = Figure(figsize=(size[0] * columns, size[1] * lines), layout="constrained")
        axes = list(page.subplots(lines, columns, squeeze=False, **shared).ravel())  # type: ignore[call-overload]
        for spare in axes[count:]:
            spare.remove()
        yield axes[:count]
        page.savefig(path, dpi=100)


def curves(axes: Any, rows: Rows, x: str, by: str, *, log: str = "") -> None:
    """A line for each value of the label `by`. `log` names the logarithmic axes, as in "xy"."""
    for (labels, own), marker in zip(grouped(rows, by).items(), cycle("os^vD<>"), strict=False):
        own = [row for row in own if "y" not in log or 0 < row["value"] < np.inf]
        values, errors = _with_errors(own)
        style = {"marker": marker if errors.any() else "", "markersize": 3, "elinewidth": 0.7}
        axes.errorbar([row[x] for row in own], values, errors, label=caption(labels), **style)
        _cross_out(axes, own, [row[x] for row in own], values)
    for name in log:
        axes.set(**{f"{name}scale": "log"})
        getattr(axes, f"{name}axis").set_major_formatter("{x:g}")
        getattr(axes, f"{name}axis").set_minor_formatter("")
    axes.set_xlabel(x)
    axes.grid(alpha=0.25)


def dots(axes: Any, rows: Rows, down: Sequence[str], *by: str) -> None:
    """A line of the chart for each value of the labels `down`, and a colour for each of `by`."""
    places = {labels: place for place, labels in enumerate(grouped(rows, *down))}
    series = grouped(rows, *by)
    for index, (labels, own) in enumerate(series.items()):
        shift = 0.7 * ((index + 0.5) / len(series) - 0.5)
        heights = [places[tuple(row[label] for label in down)] + shift for row in own]
        values, errors = _with_errors(own)
        style = {"fmt": "os^vD<>"[index % 7], "markersize": 3.5, "elinewidth": 0.7}
        axes.errorbar(values, heights, xerr=errors, label=caption(labels), **style)
        _cross_out(axes, own, values, heights)
    axes.set_yticks(range(len(places)), map(caption, places))
    axes.set_ylim(len(places) - 0.5, -0.5)
    axes.grid(axis="x", alpha=0.25)


def legend_below(axes: Any) -> None:
    """One legend for the whole sheet, from these axes."""
    columns = max(int(axes.figure.get_figwidth() / 1.9), 1)
    handles, labels = axes.get_legend_handles_labels()
    others = (zip(*other.get_legend_handles_labels(), strict=True) for other in axes.figure.axes)
    crosses = {label: mark for pairs in others for mark, label in pairs if label == _CROSSED}
    entries = dict(zip(labels, handles, strict=True)) | crosses
    axes.figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def _cross_out(axes: Any, rows: Rows, xs: Any, ys: Any) -> None:
    failed = np.array([row.get("control") == FAILED for row in rows], bool)
    if failed.any():
        label = "" if _CROSSED in axes.get_legend_handles_labels()[1] else _CROSSED
        style = {"color": "black", "markersize": 6, "markeredgewidth": 0.8, "zorder": 3}
        axes.plot(np.array(xs)[failed], np.array(ys)[failed], "x", label=label, **style)


def _with_errors(rows: Rows) -> tuple[Any, Any]:
    value, low, high = (np.array([row[name] for row in rows]) for name in ("value", "low", "high"))
    return value, np.array([value - low, high - value]).clip(0)
