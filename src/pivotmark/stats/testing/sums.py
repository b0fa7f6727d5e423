"""Sum tests whose null law is a classical one (Li et al. 2025, arXiv 2404.01245)."""

import math

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.errors import PivotmarkError
from pivotmark.jit import kernel
from pivotmark.stats.evidence import Evidence, Score
from pivotmark.stats.laws import Binomial, Gamma
from pivotmark.stats.laws.tails import SMALLEST_P, log_gamma_lower_tail
from pivotmark.stats.testing.outcome import Outcomes
from pivotmark.stats.testing.registry import PIVOT_TESTS

# So many factors of at least SMALLEST_P cannot underflow, and share one logarithm.
_FACTORS = 16


def document_totals(values: Floats, bounds: Ints) -> Floats:
    """Sum each document's rows of `values`."""
    totals = np.zeros((len(bounds) - 1, *values.shape[1:]))
    filled = bounds[1:] > bounds[:-1]
    totals[filled] = np.add.reduceat(values, bounds[:-1][filled], dtype=np.float64)
    return totals


def sum_test(score: Score, bounds: Ints) -> Outcomes:
    """Reject for a large total. A law of several columns says how they make one statistic."""
    totals = document_totals(score.values, bounds)
    statistic = totals if totals.ndim == 1 else score.law.statistic(totals)  # type: ignore[attr-defined]
    return Outcomes(statistic, score.law.log_tail(totals, bounds))


@kernel
def _surprisals(pivots: Floats, bounds: Ints, end: float) -> Floats:
    """Each document's sum of -ln |end - pivot|."""
    totals = np.zeros(len(bounds) - 1)
    for d in range(len(totals)):
        for start in range(bounds[d], bounds[d + 1], _FACTORS):
            product = 1.0
            for t in range(start, min(start + _FACTORS, bounds[d + 1])):
                product *= max(abs(end - pivots[t]), SMALLEST_P)
            totals[d] -= math.log(product)
    return totals


def ars(evidence: Evidence) -> Outcomes:
    """Aaronson's score -ln(1 - y), or the scheme's own form of it."""
    if evidence.own_sum:
        return sum_test(evidence.own_sum, evidence.bounds)
    totals = _surprisals(evidence.pivots, evidence.bounds, 1.0)
    return Outcomes(totals, Gamma().log_tail(totals, evidence.bounds))


def log(evidence: Evidence) -> Outcomes:
    """The score ln y."""
    totals = _surprisals(evidence.pivots, evidence.bounds, 0.0)
    tails = [
        log_gamma_lower_tail(float(n), max(total, n * SMALLEST_P))
        for n, total in zip(evidence.counts.tolist(), totals.tolist(), strict=True)
    ]
    return Outcomes(-totals, np.array(tails))


def indicator(evidence: Evidence, threshold: float = 0.5) -> Outcomes:
    """The number of pivots at or above `threshold`."""
    hits = (evidence.pivots >= threshold).astype(np.float64)
    return sum_test(Score(hits, Binomial(1, 1 - threshold)), evidence.bounds)


def count(evidence: Evidence) -> Outcomes:
    """A discrete scheme's own total, such as its green tokens."""
    return _supplied(evidence, "count", "a scheme with a discrete score, such as a green list")


def assisted(evidence: Evidence) -> Outcomes:
    """The likelihood ratio under an assisting model's token probabilities."""
    return _supplied(evidence, "assisted", "an assisting model (--assist MODEL)")


def supplied_scores(evidence: Evidence) -> dict[str, Score]:
    """By name, the tests that this evidence allows beyond those on pivots."""
    scores = {"count": evidence.own_count, "assisted": evidence.assisted}
    return {name: score for name, score in scores.items() if score}


def _supplied(evidence: Evidence, name: str, need: str) -> Outcomes:
    scores = supplied_scores(evidence)
    if name not in scores:
        usable = ", ".join([*PIVOT_TESTS, *scores])
        raise PivotmarkError(f"the {name} test needs {need}; here use: {usable}")
    return sum_test(scores[name], evidence.bounds)
