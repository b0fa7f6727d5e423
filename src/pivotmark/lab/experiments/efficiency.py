"""How fast sum tests learn, in theory and in simulation (Li et al. 2025, arXiv 2404.01245)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

from pivotmark.errors import PivotmarkError
from pivotmark.lab.frame import charts
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.frame.contenders import Contender, Scores, contenders
from pivotmark.lab.frame.control import Control
from pivotmark.lab.frame.figures import Row, Rows, figure, grid, grouped, rate, where
from pivotmark.lab.material import simulated
from pivotmark.progress import counted
from pivotmark.stats.laws.scores import ScoreFunction
from pivotmark.stats.theory import efficiency

_LEVEL, _VOCABULARY, _DELTAS = 0.05, 1000, (0.1, 0.3, 0.5, 0.7)
_SCHEMES = {"gumbel": simulated.gumbel, "inverse": simulated.inverse}
_RATED = {
    "gumbel": ("ars", "log", "indicator", "optimal", "best"),
    "inverse": ("neg_d", "optimal_inverse"),
}
_MOST_PIVOTS = 20_000_000


@dataclass(frozen=True)
class Settings:
    tests: tuple[str, ...] = ("ars", "log", "indicator", "optimal", "neg_d", "optimal_inverse")
    scores: Scores = ()
    grid: int = 50  # values of Delta for the rates
    trials: int = 5000
    tokens: int = 700
    human: tuple[str, ...] = ()
    wrong_keys: int = 1024


QUICK = {"grid": 10, "trials": 200, "tokens": 100, "wrong_keys": 128}


def measure(bench: Bench, settings: Settings) -> Rows:
    if settings.trials * settings.tokens > _MOST_PIVOTS:
        raise PivotmarkError(f"trials times tokens must be at most {_MOST_PIVOTS:,}")
    compared = contenders(settings.tests, settings.scores)
    crossover = brentq(lambda delta: efficiency("ars", delta) - efficiency("log", delta), 0.1, 0.3)
    return [
        {"measure": "crossover", **figure(crossover)},
        *_rates(bench, compared, settings.grid),
        *_errors(bench, compared, settings.trials, settings.tokens),
    ]


def _rates(bench: Bench, compared: list[Contender], points: int) -> Iterator[Row]:
    deltas = np.union1d(np.arange(1, points) / points, _DELTAS).tolist()
    rated = [(scheme, name, None) for scheme, names in _RATED.items() for name in names]
    own = [("gumbel", each.name, each.score) for each in compared if each.own]
    for share, (scheme, name, score) in counted("Rates", [*product((1.0, 0.5), rated + own)]):
        compute = partial(_efficiencies, score or name, deltas, share)
        values = bench.cell(None if score else ["rates", name, deltas, share], compute)
        for delta, value in zip(deltas, values, strict=True):
            labels = {"scheme": scheme, "share": share, "test": name, "Delta": delta}
            yield {"measure": "rate", **labels, **figure(value)}


def _efficiencies(score: str | ScoreFunction, deltas: list[float], share: float) -> list[float]:
    return [efficiency(score, delta, share) for delta in deltas]


def _errors(bench: Bench, compared: list[Contender], trials: int, tokens: int) -> Iterator[Row]:
    lengths = np.unique(np.geomspace(2, tokens, 12).round().astype(int)).tolist()

    def rejected(contender: Contender, scheme: str, delta: float) -> list[float]:
        rng, shape = bench.rng("efficiency", scheme, delta), (trials, tokens)
        texts = _SCHEMES[scheme](rng, shape, delta, _VOCABULARY) if scheme else rng.random(shape)
        if contender.name in ("optimal", "optimal_inverse"):  # told Delta, as in the theory
            contender = Contender.named(f"{contender.name}:delta={delta}")
        return [contender.rejected_share(texts[:, :n], _LEVEL) for n in lengths]

    conditions = [("", _DELTAS[0]), *product(_SCHEMES, _DELTAS)]
    for (scheme, delta), contender in counted("Errors", [*product(conditions, compared)]):
        cell = contender.settings("efficiency", scheme, delta, trials, lengths)
        shares = bench.cell(cell, partial(rejected, contender, scheme, delta))
        for n, share in zip(lengths, shares, strict=True):
            labels = {"scheme": scheme, "test": contender.name, "Delta": delta, "tokens": n}
            kind, wrong = ("type II", 1 - share) if scheme else ("type I", share)
            yield {"measure": kind, **labels, **rate(wrong, trials)}


def control(bench: Bench, settings: Settings) -> Rows:
    human = Control(bench, settings.human, settings.wrong_keys)
    return human.of_tests(contenders(settings.tests, settings.scores), human.evidence())


def summary(rows: Rows) -> Iterator[str]:
    rates = [row for row in where(rows, measure="rate") if row["Delta"] in _DELTAS]
    yield grid("Rate, nats per token", rates, ["scheme", "share", "test"], "Delta", "{value:.4f}")
    yield f"ars beats log below Delta = {rows[0]['value']:.6f}"
    alarms, misses = where(rows, measure="type I"), where(rows, measure="type II", Delta=0.1)
    yield grid(f"Type I error at level {_LEVEL}", alarms, ["test"], "tokens", "{value:.3f}")
    yield grid("Type II error, Delta = 0.1", misses, ["scheme", "test"], "tokens", "{value:.3f}")


def draw(rows: Rows, folder: Path) -> None:
    rates = grouped(where(rows, measure="rate"), "share", "scheme")
    with charts.sheet(folder / "rates.png", len(rates), 2, (4.2, 2.9)) as panels:
        for axes, ((share, scheme), own) in zip(panels, rates.items(), strict=True):
            charts.curves(axes, own, "Delta", "test", log="y")
            axes.set(title=f"{scheme}, marked share {share:g}", ylabel="rate, nats per token")
            axes.legend()
        panels[0].axvline(rows[0]["value"], color="grey", linestyle=":")
    misses = grouped(where(rows, measure="type II"), "scheme", "Delta")
    with charts.sheet(folder / "errors.png", len(misses) + 1, 3, (3.4, 2.6)) as panels:
        charts.curves(panels[0], where(rows, measure="type I"), "tokens", "test", log="x")
        panels[0].axhline(_LEVEL, color="grey", linestyle=":")
        panels[0].set(title="Unmarked", ylabel="type I error", ylim=(0, 2 * _LEVEL))
        for axes, ((scheme, delta), own) in zip(panels[1:], misses.items(), strict=True):
            charts.curves(axes, own, "tokens", "test", log="x")
            axes.set(title=f"{scheme}, Delta = {delta}", ylabel="type II error", ylim=(0, 1))
        charts.legend_below(panels[0])
