"""Where detection stops working under edits (Li et al. 2024, arXiv 2411.13868).

Of n pivots a share n^-p is marked, at steps whose top token has probability 1 - n^-q.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.lab.frame import charts
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.frame.contenders import Contender, Scores, contenders
from pivotmark.lab.frame.control import Control
from pivotmark.lab.frame.figures import FAILED, Row, Rows, around, grid, grouped, rate, where
from pivotmark.lab.material import simulated
from pivotmark.progress import counted

_VOCABULARY = 5
_SLICE = 0.4  # the paper's cross-section, in q


@dataclass(frozen=True)
class Settings:
    tests: tuple[str, ...] = ("trgof", "auto", "ars", "log", "indicator", "optimal")
    scores: Scores = ()
    grid: int = 20
    trials: int = 100
    tokens: int = 10_000
    human: tuple[str, ...] = ()
    wrong_keys: int = 1024


QUICK = {"grid": 8, "trials": 40, "tokens": 1000, "wrong_keys": 128}


def measure(bench: Bench, settings: Settings) -> Rows:
    n, trials = settings.tokens, settings.trials
    ps = np.linspace(0.01, 1, settings.grid).tolist()
    qs = np.linspace(-math.log(1 - 1 / _VOCABULARY, n), 1, settings.grid).tolist()

    def errors(contender: Contender, q: float) -> list[float]:
        """Each trial's text serves every p: a smaller p only marks more of it."""
        rng, statistics = bench.rng("boundary", n, q), []
        counts = [0, *(int(n ** (1 - p)) for p in ps)]
        is_marked = np.arange(n) < np.array(counts)[:, None]
        for _ in range(trials):
            null, marked = rng.random(n), simulated.gumbel(rng, n, n**-q, _VOCABULARY)
            # Scattered, or a scan would find the marked pivots side by side.
            texts = np.where(is_marked.take(rng.permutation(n), axis=1), marked, null)
            statistics.append(contender.statistics(texts))
        unmarked, *others = np.transpose(statistics)
        return [_least_errors(unmarked, marked) for marked in others]

    rows = []
    for contender, q in counted("Grid", [*product(_compared(settings), qs)]):
        cell = contender.settings("boundary", n, q, ps, trials)
        for p, total in zip(ps, bench.cell(cell, partial(errors, contender, q)), strict=True):
            both = {name: 2 * value for name, value in rate(total / 2, 2 * trials).items()}
            rows.append({"measure": "errors", "test": contender.name, "q": q, "p": p, **both})
    return rows + list(_fitted_lines(rows))


def _compared(settings: Settings) -> list[Contender]:
    papers = {"trgof": f"trgof:c={1 / settings.tokens**2:g}"}
    return contenders([papers.get(test, test) for test in settings.tests], settings.scores)


def _least_errors(unmarked: Floats, marked: Floats) -> float:
    """The smallest sum of both errors over all thresholds."""
    thresholds = np.sort(marked)
    alarms = len(unmarked) - np.sort(unmarked).searchsorted(thresholds)
    return float(min((alarms + thresholds.searchsorted(thresholds)).min() / len(marked), 1))


def _fitted_lines(rows: Rows) -> Iterator[Row]:
    """The line q + slope p = intercept on which the errors add to one half."""
    for (test,), own in grouped(rows, "test").items():
        points = []
        for (q,), line in grouped(own, "q").items():
            ps, errors = [row["p"] for row in line], sorted(row["value"] for row in line)
            if errors[0] < 0.5 < errors[-1]:
                points.append((q, np.interp(0.5, errors, ps)))
        if len(points) > 3:
            qs, halfway = np.transpose(points)
            (a, b), covariance = np.polyfit(qs, halfway, 1, cov=True)  # p = a q + b
            fits = {"slope": (-1 / a, [1 / a**2, 0]), "intercept": (-b / a, [b / a**2, -1 / a])}
            for name, (value, gradient) in fits.items():
                error = math.sqrt(max(gradient @ covariance @ gradient, 0))
                yield {"measure": name, "test": test, **around(value, error, len(points) - 2)}


def _slice(rows: Rows) -> tuple[float, Rows]:
    errors = where(rows, measure="errors")
    q = min((row["q"] for row in errors), key=lambda q: abs(q - _SLICE))
    return q, where(errors, q=q)


def control(bench: Bench, settings: Settings) -> Rows:
    human = Control(bench, settings.human, settings.wrong_keys)
    return human.of_tests(_compared(settings), human.evidence())


def summary(rows: Rows) -> Iterator[str]:
    q, section = _slice(rows)
    yield grid(f"Type I + II error at q = {q:.2f}", section, ["p"], "test", "{value:.2f}")
    if lines := [row for row in rows if row["measure"] != "errors"]:
        title = "The errors add to 1/2 on q + slope p = intercept"
        yield grid(title, lines, ["test"], "measure", "{value:.2f} ({low:.2f} to {high:.2f})")


def draw(rows: Rows, folder: Path) -> None:
    by_test = grouped(where(rows, measure="errors"), "test")
    with charts.sheet(folder / "boundary.png", len(by_test), 3, (3.1, 2.8)) as panels:
        for axes, ((test,), own) in zip(panels, by_test.items(), strict=True):
            ps, qs = (np.unique([row[name] for row in own]) for name in "pq")
            errors = np.reshape([row["value"] for row in own], (len(qs), len(ps)))
            shades = axes.pcolormesh(ps, qs, errors, cmap="Blues_r", vmin=0, vmax=1)
            axes.plot([0, 0.5], [1, 0], color="crimson", label="q + 2p = 1")
            axes.plot([0, 0.5], [0.5, 0], "--", color="darkorange", label="q + p = 1/2")
            title = test + ", failed the control" * (own[0].get("control") == FAILED)
            axes.set(title=title, xlabel="p", ylabel="q", xlim=(0, 1), ylim=(0, 1))
        panels[0].legend()
        axes.figure.colorbar(shades, ax=panels, label="type I + II error", aspect=35)
    with charts.sheet(folder / "section.png", 1, 1, (5.5, 3.7)) as (axes,):
        q, section = _slice(rows)
        charts.curves(axes, section, "p", "test")
        axes.set(title=f"q = {q:.2f}", ylabel="type I + II error")
        axes.legend()
