"""The tests that an experiment compares: the library's by name, and a researcher's own scores."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pivotmark.arrays import Bools, Floats
from pivotmark.errors import PivotmarkError
from pivotmark.lab.frame.bench import Bench
from pivotmark.schemes import defined_in
from pivotmark.stats.evidence import Evidence, Score
from pivotmark.stats.laws import scores
from pivotmark.stats.laws.quadrature import nodes_for
from pivotmark.stats.laws.saddlepoint import TabulatedLaw
from pivotmark.stats.laws.scores import ScoreFunction
from pivotmark.stats.laws.tails import SMALLEST_P
from pivotmark.stats.testing.fit.ordered import FitTest, sorted_p
from pivotmark.stats.testing.outcome import Test
from pivotmark.stats.testing.registry import SCORE_TESTS, parse, resolve
from pivotmark.stats.testing.sums import sum_test

Scores = Sequence[str | ScoreFunction]  # each a function, or "FILE.py:FUNCTION"

OWN = "own "  # opens the name of a researcher's score


class OwnScore:
    """A function from an array of pivots to their scores, with its law in unmarked text."""

    def __init__(self, given: str | ScoreFunction) -> None:
        self._function = given if callable(given) else defined_in(given, "score", "FUNCTION")
        self.name = f"{OWN}{getattr(self._function, '__name__', 'score')}"
        nodes, weights = nodes_for(self)
        values = self(nodes)
        self.mean = float(weights @ values)
        self.deviation = math.sqrt(weights @ (values - self.mean) ** 2)
        if not weights @ ((values - self.mean) * nodes) > 1e-9 * (self.deviation + abs(self.mean)):
            raise PivotmarkError(f"{self.name}: a score must tend to rise with the pivot")
        self._law = TabulatedLaw(values, weights)

    def __call__(self, pivots: Floats) -> Floats:
        inside = np.clip(np.ravel(pivots), SMALLEST_P, 1 - SMALLEST_P)
        try:
            with np.errstate(all="ignore"):
                values = np.asarray(self._function(inside), np.float64).reshape(np.shape(pivots))
        except Exception as error:
            raise PivotmarkError(
                f"{self.name}: a score must turn an array of pivots into as many numbers: {error!r}"
            ) from error
        if not np.isfinite(values).all():
            raise PivotmarkError(f"{self.name}: a score must be finite between 0 and 1")
        return values

    def test(self, evidence: Evidence) -> Any:
        return sum_test(Score(self(evidence.pivots), self._law), evidence.bounds)


@dataclass(frozen=True, slots=True)
class Contender:
    name: str
    test: Test
    score: ScoreFunction | None = None
    own: bool = False

    @classmethod
    def named(cls, spec: str) -> "Contender":
        name, parameters = parse(spec)
        if name in SCORE_TESTS:
            raise PivotmarkError(f"the lab compares tests on pivots alone, which {name} is not")
        # A simulation needs only the statistic, which can cost far less than the p-value.
        score = partial(scores.NAMED[name], **parameters) if name in scores.NAMED else None
        return cls(spec, resolve(spec), score)

    def settings(self, *others: Any) -> list[Any] | None:
        """For a cell. Nothing tells when a researcher's code has changed, so it is never cached."""
        return None if self.own else [self.name, *others]

    def statistics(self, texts: Floats) -> Floats:
        """One for each row of pivots; large means marked."""
        if self.score:
            return self.score(np.maximum(texts, SMALLEST_P)).sum(axis=1)
        test: Any = self.test
        if isinstance(test.func, FitTest):
            return np.array([test.func.statistic(sorted_p(y), **test.keywords) for y in texts])
        return self.test(evidence_of(list(texts))).statistic

    def rejected_share(self, texts: Floats, level: float) -> float:
        """At one length p falls as the statistic rises, so few rows need their p-value."""

        def rejects(row: int) -> bool:
            return self.test(evidence_of([texts[row]])).log_pvalue[0] <= math.log(level)

        return 1 - bisect_left(self.statistics(texts).argsort(), True, key=rejects) / len(texts)

    def rejections(self, bench: Bench, batches: Sequence[Evidence], level: float) -> Bools:
        """Which texts it detects."""
        return self.log_pvalues(bench, batches) <= math.log(level)

    def log_pvalues(self, bench: Bench, batches: Sequence[Evidence]) -> Floats:
        def compute() -> list[float]:
            corrected = [self.test(batch).log_pvalue + batch.log_searched for batch in batches]
            return np.concatenate(corrected).tolist()

        settings = self.settings("p-values", *map(_fingerprint, batches))
        return np.array(bench.cell(settings, compute))


def own_scores(given: Scores) -> list[OwnScore]:
    found = [OwnScore(each) for each in given]
    if len({score.name for score in found}) < len(found):
        raise PivotmarkError("two score functions have one name; give each its own")
    return found


def contenders(tests: Sequence[str], given: Scores) -> list[Contender]:
    own = [Contender(score.name, score.test, score, own=True) for score in own_scores(given)]
    return [*map(Contender.named, tests), *own]


def evidence_of(texts: Sequence[Floats], **fields: Any) -> Evidence:
    positions = np.concatenate([np.arange(len(text)) for text in texts])
    return Evidence(np.concatenate(texts), positions, np.cumsum([0, *map(len, texts)]), **fields)


def _fingerprint(evidence: Evidence) -> list[Any]:
    own = [score and score.values for score in (evidence.own_sum, evidence.own_count)]
    return [evidence.pivots, evidence.bounds, evidence.marked.name, evidence.log_searched, own]
