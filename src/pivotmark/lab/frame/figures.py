"""Measured figures. A row is some labels, a `value`, and its 95% interval `low` to `high`."""

import csv
import math
from collections.abc import Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from pivotmark.report.escaping import printable

Row = dict[str, Any]
Rows = list[Row]

FAILED = "failed"  # a row's `control`, where its contender flags human text too often

_RANKED = 10
_Z = 1.959963984540054
_INTERVAL = ("value", "low", "high")


def figure(value: float, low: float | None = None, high: float | None = None) -> Row:
    """Without an interval, the value is exact."""
    ends = (value if end is None else end for end in (low, high))
    return dict(zip(_INTERVAL, map(float, (value, *ends)), strict=True))


def rate(seen: float, trials: int) -> Row:
    """A share of independent trials, with Wilson's interval."""
    centre = (seen * trials + _Z**2 / 2) / (trials + _Z**2)
    reach = _Z * math.sqrt(trials * seen * (1 - seen) + _Z**2 / 4) / (trials + _Z**2)
    return figure(seen, min(max(centre - reach, 0), seen), max(min(centre + reach, 1), seen))


def around(value: float, error: float, freedom: int) -> Row:
    """Student's interval for that standard error."""
    reach = stdtrit(freedom, 0.975) * error
    return figure(value, value - reach, value + reach)


def mean(values: ArrayLike) -> Row:
    values = np.ravel(values)
    if len(values) < 2:
        return figure(values[0] if len(values) else math.nan, math.nan, math.nan)
    return around(values.mean(), values.std(ddof=1) / math.sqrt(len(values)), len(values) - 1)


def where(rows: Rows, **labels: Any) -> Rows:
    return [row for row in rows if all(row.get(name) == labels[name] for name in labels)]


def grouped(rows: Rows, *labels: str) -> dict[tuple[Any, ...], Rows]:
    """The rows by their values of these labels, in order of appearance."""
    groups: dict[tuple[Any, ...], Rows] = {}
    for row in rows:
        groups.setdefault(tuple(row[label] for label in labels), []).append(row)
    return groups


def caption(values: Sequence[Any]) -> str:
    words = (f"{value:.3g}" if isinstance(value, float) else str(value) for value in values)
    return printable(", ".join(word for word in words if word))


def grid(title: str, rows: Rows, down: Sequence[str], across: str, cell: str) -> str:
    """A plain-text table. `cell` formats a row; rows that share a place stand side by side."""

    def shown(row: Row) -> str:
        return cell.format_map(row) + "!" * (row.get("control") == FAILED)

    columns = [column for (column,) in grouped(rows, across)]
    lines = [[f"{caption(down)} \\ {across}", *(caption([column]) for column in columns)]]
    for labels, own in grouped(rows, *down).items():
        places = (where(own, **{across: column}) for column in columns)
        lines.append([caption(labels), *("/".join(map(shown, p)) for p in places)])
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    laid = ("  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in lines)
    return "\n".join([printable(title), *laid])


def ranking(title: str, rows: Rows, *labels: str) -> str:
    """The best contenders, by their mean value. Those that failed the control get no place."""
    means = [
        (own[0].get("control") == FAILED, -np.mean([row["value"] for row in own]), caption(name))
        for name, own in grouped(rows, *labels).items()
    ]
    lines = [title]
    groups = groupby(sorted(means), key=lambda mean: mean[0])
    for failed, value, name in (mean for _, own in groups for mean in islice(own, _RANKED)):
        place = 1 + sum(not lost and other < value for lost, other, _ in means)
        note = "  (failed the control)" * failed
        lines.append(f"{'!' if failed else place:>3}  {-value:4.0%}  {name}{note}")
    return "\n".join(lines)


def write_csv(rows: Rows, path: Path) -> None:
    labels = dict.fromkeys(name for row in rows for name in row if name not in _INTERVAL)
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, [*labels, *_INTERVAL])
        table.writeheader()
        table.writerows({name: _inert(value) for name, value in row.items()} for row in rows)


def _inert(value: Any) -> Any:
    """A model's or a file's name must not reach a spreadsheet as a formula."""
    if not isinstance(value, str):
        return value
    return "'" * value.startswith(tuple("=+-@")) + printable(value)
