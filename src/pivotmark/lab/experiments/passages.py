"""Locators compared on marked passages, and on unmarked text (arXiv 2509.21160)."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pivotmark.arrays import Bools, Floats
from pivotmark.lab.frame import charts
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.frame.contenders import OwnScore, Scores, own_scores
from pivotmark.lab.frame.control import Control, pivots_by_text
from pivotmark.lab.frame.figures import Rows, grid, mean, rate, where
from pivotmark.lab.material import simulated
from pivotmark.lab.material.stored import stored
from pivotmark.lab.wiser import wiser
from pivotmark.progress import counted
from pivotmark.stats.laws.tails import SMALLEST_P
from pivotmark.stats.locating.passages import passages
from pivotmark.stats.locating.published import aol, seedbs
from pivotmark.stats.marked import GUMBEL, MarkedLaw

_LEVEL, _TOKENS, _SPANS = 0.05, 500, ((100, 200), (325, 400))

Locator = Callable[[Floats, MarkedLaw], Bools]


@dataclass(frozen=True)
class Settings:
    scores: Scores = ()
    pivots: str | None = None  # instead of simulated ones
    texts: int = 200
    trials: int = 1000  # unmarked texts
    human: tuple[str, ...] = ()
    wrong_keys: int = 512


QUICK = {"texts": 10, "trials": 20, "wrong_keys": 32}


def _mask(spans: Iterable[Any], length: int) -> Bools:
    flagged = np.zeros(length, bool)
    for start, end, *_ in spans:
        flagged[start:end] = True
    return flagged


def _tested(method: str) -> Locator:
    return lambda y, law: _mask(passages(y, method, alpha=_LEVEL, marked=law), len(y))


def _untested(locate: Callable[[Floats], Bools]) -> Locator:
    return lambda y, law: locate(-np.log(np.maximum(1 - y, SMALLEST_P)))


def _smoothed(score: OwnScore) -> Locator:
    """AOL on the score, scaled to the null mean and deviation of -ln(1 - y)."""
    return lambda y, law: aol(1 + (score(y) - score.mean) / score.deviation)


_BUILT_IN = {
    **{method: _tested(method) for method in ("auto", "aol", "seedbs")},
    "wiser": _untested(wiser),
    "aol untested": _untested(aol),
    "seedbs untested": _untested(seedbs),
}


def _locators(settings: Settings) -> dict[str, Locator]:
    return _BUILT_IN | {score.name: _smoothed(score) for score in own_scores(settings.scores)}


def measure(bench: Bench, settings: Settings) -> Rows:
    locators, rows = _locators(settings), []
    for name, texts, truth, law in _samples(bench, settings):
        for method, locator in counted(name, list(locators.items())):
            cell = ["passages", method, texts, truth, law.name] if method in _BUILT_IN else None
            found = bench.cell(cell, partial(_judged, locator, texts, truth, law))
            judged = mean(found) if truth.any() else rate(float(np.mean(found)), len(found))
            kind = "overlap" if truth.any() else "alarms"
            rows.append({"measure": kind, "sample": name, "method": method, **judged})
    return rows


def _samples(bench: Bench, settings: Settings) -> Iterator[tuple[str, Floats, Bools, MarkedLaw]]:
    if settings.pivots:
        for sample in stored(settings.pivots, "locate_*"):
            truth = _mask(sample.array("spans"), sample.pivots.shape[1])
            yield sample.name, sample.pivots[: settings.texts], truth, sample.law
    else:
        rng, shape, truth = bench.rng("passages"), (settings.texts, _TOKENS), _mask(_SPANS, _TOKENS)
        texts = np.where(truth, simulated.lively(rng, shape), rng.random(shape))
        yield "simulated", texts, truth, GUMBEL
    unmarked = bench.rng("unmarked").random((settings.trials, _TOKENS))
    yield "unmarked", unmarked, np.zeros(_TOKENS, bool), GUMBEL


def _judged(locator: Locator, texts: Floats, truth: Bools, law: MarkedLaw) -> list[float]:
    """Each text's intersection over union or, where nothing is marked, whether it has an alarm."""
    found = np.array([locator(text, law) for text in texts])
    if not truth.any():
        return found.any(axis=1).astype(float).tolist()
    return ((found & truth).sum(axis=1) / (found | truth).sum(axis=1)).tolist()


_TITLES = {"overlap": "Mean intersection over union", "alarms": "Unmarked texts with a passage"}


def control(bench: Bench, settings: Settings) -> Rows:
    human = Control(bench, settings.human, settings.wrong_keys, each=1)
    rows: Rows = []
    texts = pivots_by_text(human.evidence())

    def alarms(locator: Locator) -> list[bool]:
        return [len(y) > 0 and bool(locator(y, GUMBEL).any()) for y in texts]

    for method, locator in counted("Control", _locators(settings).items()):
        cell = ["control", method, *texts] if method in _BUILT_IN else None
        rows += human.rows({"method": method}, bench.cell(cell, partial(alarms, locator)), _LEVEL)
    return rows


def summary(rows: Rows) -> Iterator[str]:
    for kind, title in _TITLES.items():
        yield grid(title, where(rows, measure=kind), ["sample"], "method", "{value:.3f}")


def draw(rows: Rows, folder: Path) -> None:
    with charts.sheet(folder / "passages.png", 2, 2, (4.4, 4.2), sharey=True) as panels:
        for axes, (kind, title) in zip(panels, _TITLES.items(), strict=True):
            charts.dots(axes, where(rows, measure=kind), ["method"], "sample")
            axes.set(xlabel=title, xlim=(-0.03, 1.03))
        panels[1].axvline(_LEVEL, color="grey", linestyle=":")
        charts.legend_below(panels[0])
