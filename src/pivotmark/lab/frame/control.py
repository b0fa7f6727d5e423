"""The control: human text under keys that it owes nothing to.

A contender that flags such text too often is detecting something other than the mark, and its
power means nothing.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtrc

from pivotmark.arrays import Floats
from pivotmark.lab.frame import charts
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.frame.contenders import OWN, Contender
from pivotmark.lab.frame.figures import FAILED, Row, Rows, caption, grid, grouped, rate, where
from pivotmark.lab.material.human import human_texts
from pivotmark.lab.material.scoring import with_repeats
from pivotmark.lab.material.texts import WORDS, lab_key
from pivotmark.progress import counted
from pivotmark.stats.evidence import Evidence

LEVELS = (0.01, 0.0001)
_UNLUCKY = 1e-5  # the most chance that one figure fails a sound contender


class Control:
    """For each of `keys` keys, `each` excerpts of every kind of text."""

    def __init__(self, bench: Bench, human: Sequence[str], keys: int, each: int = 4) -> None:
        kinds, rng = human_texts(human), bench.rng("control")
        self._bench, self._kinds, self._each = bench, list(kinds), each
        self.texts = [
            [pool[n] for pool in kinds.values() for n in rng.integers(len(pool), size=each)]
            for _ in range(keys)
        ]

    def by_scheme(
        self, schemes: Sequence[str], model: str, repeats: bool = False
    ) -> Iterator[tuple[Row, list[Evidence]]]:
        """Each scheme's label and evidence. Stored pivots have no scheme to run: give none."""
        for scheme in schemes:
            yield {"scheme": scheme}, self.evidence(scheme, model, repeats)
        if not schemes:
            yield {}, self.evidence(repeats=repeats)

    def evidence(
        self, scheme: str = WORDS, model: str = "", repeats: bool = False
    ) -> list[Evidence]:
        """Under each key. The mark on words needs no model, so nothing is downloaded."""
        found = []
        for number, texts in enumerate(self.texts):
            key = lab_key(self._bench, model, scheme, "control", number)
            batch = key.unit.encode(texts)
            found.append(with_repeats(key, batch) if repeats else key.scheme.evidence(batch))
        return found

    def of_tests(self, tests: Sequence[Contender], batches: list[Evidence], **labels: str) -> Rows:
        rows = []
        for test in counted("Control", tests):
            log_pvalues = test.log_pvalues(self._bench, batches)
            rows += self.of_pvalues(labels | {"test": test.name}, log_pvalues)
        return rows

    def of_pvalues(
        self, labels: Row, log_pvalues: Floats, levels: Sequence[float] = LEVELS
    ) -> Rows:
        return [row for at in levels for row in self.rows(labels, log_pvalues <= np.log(at), at)]

    def rows(self, labels: Row, flagged: ArrayLike, level: float) -> Iterator[Row]:
        """`flagged` is in the order of `texts`.

        Texts under one key share their luck, so it is the keys with any alarm that are counted.
        """
        keys = len(self.texts)
        by_kind = np.reshape(flagged, (keys, len(self._kinds), self._each)).swapaxes(0, 1)
        for kind, alarms in zip(self._kinds, by_kind, strict=True):
            alarmed = int(alarms.any(axis=1).sum())
            chance = bdtrc(alarmed - 1, keys, min(self._each * level, 1))
            outcome = FAILED if chance < _UNLUCKY else "passed"
            counts = {"alarms": int(alarms.sum()), "checks": alarms.size, "control": outcome}
            yield (
                labels | {"text": kind, "level": level} | counts | rate(alarms.mean(), alarms.size)
            )


def pivots_by_text(batches: Sequence[Evidence]) -> list[Floats]:
    return [y for batch in batches for y in np.split(batch.pivots, batch.bounds[1:-1])]


def _labels(control: Rows) -> list[str]:
    """The labels that name a contender."""
    names = list(control[0])
    return names[: names.index("text")]


def _outcomes(control: Rows) -> dict[tuple[Any, ...], str]:
    """By contender. The library's tests hold on sound pivots, so one's failure is its scheme's."""
    labels = _labels(control)
    source = [label for label in labels if label != "test"]
    outcomes = {}
    for contender, own in grouped(control, *labels).items():
        alike = where(control, **{label: own[0][label] for label in source}) if source else []
        telling = own + [row for row in alike if not row.get("test", "").startswith(OWN)]
        outcomes[contender] = FAILED if where(telling, control=FAILED) else "passed"
    return outcomes


def judged(rows: Rows, control: Rows) -> Rows:
    """The figures, each with its contender's outcome in `control`."""
    labels = _labels(control)
    outcomes = {name: {"control": outcome} for name, outcome in _outcomes(control).items()}
    return [row | outcomes.get(tuple(map(row.get, labels)), {}) for row in rows]


def summary(control: Rows) -> Iterator[str]:
    labels = _labels(control)
    levels = " / ".join(f"{level:g}" for (level,) in grouped(control, "level"))
    title = f"Control: of {control[0]['checks']:,} human texts under wrong keys, flagged at level"
    yield grid(f"{title} {levels}", control, labels, "text", "{alarms}")
    if failed := [name for name, outcome in _outcomes(control).items() if outcome == FAILED]:
        names = "; ".join(map(caption, failed)) if len(failed) < 6 else f"{len(failed)} contenders"
        yield f"! FAILED THE CONTROL: {names}. A figure with ! does not measure the mark."
    else:
        yield "Every contender passed the control."


def draw(control: Rows, folder: Path) -> None:
    labels, by_level = _labels(control), grouped(control, "level")
    size = (4.6, 1.4 + 0.24 * len(grouped(control, *labels)))
    with charts.sheet(folder / "control.png", len(by_level), 2, size, sharey=True) as panels:
        for axes, ((level,), own) in zip(panels, by_level.items(), strict=True):
            charts.dots(axes, own, labels, "text")
            axes.axvline(level, color="grey", linestyle=":")
            axes.set(title=f"Wrong keys, level {level:g}", xlabel="human text flagged")
            axes.set_xlim(-0.02 * axes.get_xlim()[1], None)
            axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        charts.legend_below(panels[0])
