"""The experiments, one a module. Each has these parts:

- `Settings`, whose defaults are the paper's size, and `QUICK`, the changes that make it small
- `measure(bench, settings)`, which gives rows of figures
- `control(bench, settings)`, which gives its contenders' false alarms on human text
- `summary(rows)`, which gives tables as text, and `draw(rows, folder)`, which saves charts
- perhaps `page(rows, alarms, folder)`, which saves a page for people
"""

import json
import os
from dataclasses import dataclass, fields
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from pivotmark import __version__
from pivotmark.errors import PivotmarkError, require_extra, unknown_name
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.frame.figures import Rows, write_csv
from pivotmark.lab.material.human import human_texts

NAMES = ("efficiency", "boundary", "power", "edits", "share", "passages", "forge", "audit")
_SIZES = ("quick", "paper")
_FOR_MODELS = {"model", "models", "prompts", "paraphraser", "translator", "schemes", "temperatures"}
_NUMBERS = (int, float, np.integer, np.floating)
_RANGES = {
    "seed": (0, 2**32),
    "wrong_keys": (4, 100_000),
    "grid": (4, 200),
    "trials": (4, 100_000),
    "texts": (4, 10_000),
    "tokens": (8, 100_000),
    "answers": (10, 1_000_000),
    "widths": (1, 16),
    "temperature": (0.01, 5.0),
    "temperatures": (0.01, 5.0),
}


@dataclass(frozen=True, slots=True)
class Results:
    folder: Path
    rows: Rows
    summary: str
    control: Rows


def run(
    name: str,
    size: str = "quick",
    output: str | os.PathLike[str] = "out/lab",
    seed: int = 0,
    **changes: Any,
) -> Results:
    """Run an experiment into a new folder under `output`. `changes` are its `Settings`."""
    for kind, value, known in (("experiment", name, NAMES), ("size", size, _SIZES)):
        if value not in known:
            raise unknown_name(kind, value, known)
    require_extra("lab", "The lab")
    from pivotmark.lab.frame import control

    experiment = import_module(f"{__name__}.{name}")
    defaults = {field.name: field.default for field in fields(experiment.Settings)}
    chosen = {setting: _checked(setting, value, defaults) for setting, value in changes.items()}
    if chosen.get("pivots") and (unused := _FOR_MODELS.intersection(chosen)):
        raise PivotmarkError(f"stored pivots need no model: leave out {', '.join(sorted(unused))}")
    settings = experiment.Settings(**(experiment.QUICK if size == "quick" else {}) | chosen)
    bench = Bench(Path(output), _checked("seed", seed, {"seed": 0}))
    human_texts(settings.human)  # a wrong path fails before the work
    rows = experiment.measure(bench, settings)
    alarms = experiment.control(bench, settings)
    rows = control.judged(rows, alarms)
    summary = "\n\n".join([*experiment.summary(rows), *control.summary(alarms)])

    def write(folder: Path) -> None:
        record = {"experiment": name, "version": __version__, "seed": seed, **vars(settings)}
        (folder / "settings.json").write_text(json.dumps(record, indent=1, default=_name) + "\n")
        (folder / "summary.txt").write_text(summary + "\n", encoding="utf-8")
        write_csv(rows, folder / "table.csv")
        write_csv(alarms, folder / "control.csv")
        experiment.draw(rows, folder)
        control.draw(alarms, folder)
        if hasattr(experiment, "page"):
            experiment.page(rows, alarms, folder)

    return Results(bench.publish(name, write), rows, summary, alarms)


def _checked(setting: str, value: Any, defaults: dict[str, Any]) -> Any:
    if setting not in defaults:
        raise unknown_name("setting", setting, defaults)
    if isinstance(defaults[setting], tuple):
        values = value if isinstance(value, list | tuple) else [value]
        if defaults[setting] and not values:
            raise PivotmarkError(f"{setting} must hold at least one value")
        return tuple(dict.fromkeys(_checked(setting, each, {setting: None}) for each in values))
    if setting not in _RANGES:
        return os.fspath(value) if isinstance(value, os.PathLike) else value
    low, high = _RANGES[setting]
    if not isinstance(value, _NUMBERS) or not low <= value <= high or type(low)(value) != value:
        number = "whole number" if isinstance(low, int) else "number"
        raise PivotmarkError(f"{setting} must be a {number} from {low} to {high:,}, not {value!r}")
    return type(low)(value)


def _name(function: Any) -> str:
    return getattr(function, "__name__", "score")
