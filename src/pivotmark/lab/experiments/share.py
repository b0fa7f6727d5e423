"""Estimates of the marked share of a text's pivots (Li et al. 2025, arXiv 2506.22343)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from pivotmark.arrays import Bools, Floats
from pivotmark.errors import PivotmarkError
from pivotmark.lab.frame import charts
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.frame.contenders import OWN, OwnScore, Scores, own_scores
from pivotmark.lab.frame.control import Control, pivots_by_text
from pivotmark.lab.frame.figures import Rows, grid, grouped, mean
from pivotmark.lab.material import simulated
from pivotmark.lab.material.stored import stored
from pivotmark.progress import counted
from pivotmark.stats.locating.proportion import Histogram
from pivotmark.stats.locating.shares import share
from pivotmark.stats.marked import GUMBEL

_MIXTURES = np.linspace(0.1, 0.9, 9)[:, None]
_EDITED_ROWS = 200  # of the authors' marked texts; the others make the reference
_MOST_PIVOTS = 2_000_000

Estimator = Callable[[Floats], float]
Sample = tuple[str, Floats, Bools, Bools]  # [text, level, position]: pivots, is marked, is new


@dataclass(frozen=True)
class Settings:
    scores: Scores = ()
    pivots: str | None = None  # instead of simulated ones
    texts: int = 500
    tokens: int = 500
    human: tuple[str, ...] = ()
    wrong_keys: int = 1024


QUICK = {"texts": 20, "tokens": 200, "wrong_keys": 128}


def _estimators(settings: Settings, reference: Floats) -> dict[str, Estimator]:
    law = Histogram(reference, GUMBEL)

    def named(method: str, delta: float = 0.1) -> Estimator:
        return lambda pivots: share(pivots, method, law, delta=delta).estimate

    built_in = {f"initial {delta}": named("initial", delta) for delta in (0.1, 0.01, 0.001)}
    built_in |= {method: named(method) for method in ("refined", "optimal")}
    return built_in | {s.name: _by_moments(s, reference) for s in own_scores(settings.scores)}


def measure(bench: Bench, settings: Settings) -> Rows:
    reference, samples = _material(bench, settings)
    estimators, rows = _estimators(settings, reference), []
    for name, y, marked, new in samples:
        arrays = y, marked, new
        for method, estimator in counted(name, list(estimators.items())):
            cell = ["share", method, reference, *arrays] if not method.startswith(OWN) else None
            for scope, errors in bench.cell(cell, partial(_errors, estimator, *arrays)).items():
                rows.append({"scope": scope, "sample": name, "estimator": method, **mean(errors)})
    return rows


def _material(bench: Bench, settings: Settings) -> tuple[Floats, list[Sample]]:
    rng, cut = bench.rng("share"), np.s_[: settings.texts, ..., : settings.tokens]
    samples: list[Sample] = []
    if settings.pivots:
        (whole,) = stored(settings.pivots, "detect_gumbel_opt1.3b_t1")
        reference = whole.pivots[_EDITED_ROWS:][whole.new[_EDITED_ROWS:]]
        marked, new = whole.pivots[:_EDITED_ROWS][cut], whole.new[:_EDITED_ROWS][cut]
        for each in stored(settings.pivots, "proportion_*"):
            samples.append(
                (each.name, each.pivots[cut], each.array("watermarked")[cut], each.new[cut])
            )
    elif settings.texts * settings.tokens > _MOST_PIVOTS:
        raise PivotmarkError(f"texts times tokens must be at most {_MOST_PIVOTS:,}")
    else:
        marked = simulated.lively(rng, (settings.texts, settings.tokens))
        reference, new = simulated.lively(rng, 250_000), np.ones(marked.shape, bool)
    shape = (len(marked), len(_MIXTURES), marked.shape[1])
    chosen = rng.random(shape) < _MIXTURES
    mixed = np.where(chosen, marked[:, None], rng.random(shape))
    return reference, [("mixture", mixed, chosen, np.broadcast_to(new[:, None], shape)), *samples]


def _by_moments(score: OwnScore, reference: Floats) -> Estimator:
    """How far the mean score has come from its null value towards its marked one."""
    gain = score(reference).mean() - score.mean
    return lambda pivots: float(np.clip((score(pivots).mean() - score.mean) / gain, 0, 1))


def _errors(estimator: Estimator, y: Floats, marked: Bools, new: Bools) -> dict[str, list[float]]:
    def error(part: tuple) -> float:
        return abs(estimator(y[part][new[part]]) - float(marked[part][new[part]].mean()))

    levels = range(y.shape[1])
    return {
        "pooled": [error(np.s_[:, level]) for level in levels],
        "per text": [
            float(np.mean([error((t, level)) for level in levels])) for t in range(len(y))
        ],
    }


def control(bench: Bench, settings: Settings) -> Rows:
    """An estimator states no level, so it gets one: 5% of texts may seem more than half marked."""
    human = Control(bench, settings.human, settings.wrong_keys, each=1)
    rows: Rows = []
    texts = pivots_by_text(human.evidence())
    for method, estimator in _estimators(settings, _material(bench, settings)[0]).items():
        flagged = [len(y) > 0 and estimator(y) > 0.5 for y in texts]
        rows += human.rows({"scope": "per text", "estimator": method}, flagged, 0.05)
    return rows


def summary(rows: Rows) -> Iterator[str]:
    for (scope,), own in grouped(rows, "scope").items():
        yield grid(f"Mean absolute error, {scope}", own, ["sample"], "estimator", "{value:.4f}")


def draw(rows: Rows, folder: Path) -> None:
    with charts.sheet(folder / "share.png", 2, 2, (4.4, 3.4), sharey=True) as panels:
        for axes, ((scope,), own) in zip(panels, grouped(rows, "scope").items(), strict=True):
            charts.dots(axes, own, ["estimator"], "sample")
            axes.set(title=scope, xlabel="mean absolute error", xlim=(0, None))
        charts.legend_below(panels[0])
