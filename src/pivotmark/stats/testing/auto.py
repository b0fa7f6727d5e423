"""The default test: sums for a mark throughout, a scan for a passage, and one p-value for all."""

import math
from functools import cache

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.jit import interpretable, kernel, portable
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.laws.saddlepoint import TabulatedLaw
from pivotmark.stats.marked import MarkedLaw
from pivotmark.stats.ratios import CHAT, LIVELY, WIDTHS, bin_of, ratio_table
from pivotmark.stats.testing.outcome import Outcomes
from pivotmark.stats.testing.stretch import ASSISTED_WEIGHT, assisted_stretch, plain_stretch
from pivotmark.stats.testing.sums import sum_test

PARTS = ("sum", "sparse sum", "scan", "assisted sum", "assisted scan")

# The lesser parts' weights in an endless text. They have half as much at a unit's `long`, and
# nearly nothing in one answer, where they would add little to the first sum. These weights, and the
# fractions of intact pivots below, were chosen with `benchmarks.power.auto` in view.
_SCATTERED_WEIGHT, _PASSAGE_WEIGHT = 0.15, 0.5


def default_ratios(marked: MarkedLaw) -> Floats:
    """The table for a lightly edited chat answer."""
    return ratio_table(marked, CHAT, 0.62)


@cache
def _sum_scores(marked: MarkedLaw) -> tuple[Floats, TabulatedLaw, TabulatedLaw]:
    """Log ratios for a whole answer, and for the few survivors of heavy editing."""
    whole = np.log(default_ratios(marked))
    scattered = np.log(ratio_table(marked, LIVELY, 0.08))
    laws = TabulatedLaw(whole, WIDTHS), TabulatedLaw(scattered, WIDTHS)
    return np.array([whole, scattered]), *laws


@interpretable
@kernel
def _totals(pivots: Floats, stretches: Ints, scores: Floats) -> Floats:
    totals = np.empty((2, len(stretches)))
    for d in range(len(stretches)):
        whole = scattered = 0.0
        for pivot in pivots[stretches[d, 0] : stretches[d, 1]]:
            row = bin_of(pivot)
            whole += scores[0, row]
            scattered += scores[1, row]
        totals[0, d], totals[1, d] = whole, scattered
    return totals


@portable
def passage_weight(count: int, long: int) -> float:
    """The part of the level that goes to the search for a passage, among so many pivots."""
    return _PASSAGE_WEIGHT * (1 - 0.99 / (1 + (count / long) ** 2))


@interpretable
@kernel
def _weigh(parts: Floats, stretches: Ints, long: int) -> tuple[Floats, Ints]:
    """Weighted Bonferroni. The weights depend on the length alone, never on the pivots."""
    log_pvalues, deciding = np.zeros(len(stretches)), np.zeros(len(stretches), np.int64)
    assisted = ASSISTED_WEIGHT if len(parts) == len(PARTS) else 0.0
    for d in range(len(stretches)):
        passage = passage_weight(stretches[d, 2], long)
        scattered = passage * _SCATTERED_WEIGHT / _PASSAGE_WEIGHT
        weights = (
            (1 - assisted) * (1 - scattered - passage),
            (1 - assisted) * scattered,
            (1 - assisted) * passage,
            assisted * (1 - passage),
            assisted * passage,
        )
        for part in range(len(parts)):
            weighted = parts[part, d] - math.log(weights[part])
            if weighted < log_pvalues[d]:
                log_pvalues[d], deciding[d] = weighted, part
    return log_pvalues, deciding


def auto_log_pvalues(evidence: Evidence, documents: Ints | slice) -> tuple[Floats, Ints]:
    """ln p of the chosen documents, and each one's deciding index into `PARTS`."""
    starts, ends = evidence.bounds[:-1][documents], evidence.bounds[1:][documents]
    stretches = np.empty((len(starts), 3), np.int64)
    stretches[:, 0], stretches[:, 1], stretches[:, 2] = starts, ends, ends - starts
    bounds = np.zeros(len(starts) + 1, np.int64)
    np.add.accumulate(stretches[:, 2], out=bounds[1:])  # `cumsum` is slow to call

    scores, whole, scattered = _sum_scores(evidence.marked)
    totals = _totals(evidence.pivots, stretches, scores)
    if evidence.own_sum:  # it sees what one pivot cannot hold, such as a second key
        throughout = sum_test(evidence.own_sum, evidence.bounds).log_pvalue[documents]
    else:
        throughout = whole.log_tail(totals[0], bounds)
    parts = [throughout, scattered.log_tail(totals[1], bounds), plain_stretch(evidence, stretches)]
    if evidence.assisted:
        parts.append(sum_test(evidence.assisted, evidence.bounds).log_pvalue[documents])
        parts.append(assisted_stretch(evidence.assisted, stretches))
    return _weigh(np.array(parts), stretches, evidence.scale.long)


def auto(evidence: Evidence) -> Outcomes:
    """The smallest weighted p-value of the parts. The statistic is -ln p."""
    log_pvalues, deciding = auto_log_pvalues(evidence, slice(None))
    return Outcomes(-log_pvalues, log_pvalues, [PARTS[part] for part in deciding.tolist()])
