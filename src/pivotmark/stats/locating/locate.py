"""Which passages of a detected document are marked, and how much of it they make up."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pivotmark.arrays import Bytes, Floats, Ints
from pivotmark.jit import interpretable, kernel
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.locating.answers import Intact, Passage, Share
from pivotmark.stats.locating.proportion import Histogram, from_small_pivots, most_likely
from pivotmark.stats.locating.proposals import proposals
from pivotmark.stats.locating.sentences import unproven
from pivotmark.stats.ratios import CHAT, COLD_CHAT, bins_of, ratio_table
from pivotmark.stats.testing.auto import auto_log_pvalues
from pivotmark.stats.testing.stretch import best_stretch

# The level for passages. It can be milder than a verdict's, which the document has already passed.
PASSAGE_LEVEL = 0.01

_SMALL = 0.25  # marked pivots are seldom this small, so those that are count the unmarked ones
_OWNER, _START, _END, _FIRST, _LAST = range(5)  # the columns of `proposals`
_LN_10 = math.log(10)


class Location(NamedTuple):
    passages: list[Passage]  # in units of the document
    share: Share  # of the document's tokens, that lie in the passages
    intact: Intact
    unproven: list[tuple[int, int]]  # starts and ends of sentences without evidence of their own


def locate(
    evidence: Evidence,
    documents: Ints,
    tokens: Ints,
    width: int,
    breaks: Bytes | None = None,
    *,
    log_level: float,
    reference: Histogram | None = None,
) -> list[Location]:
    """Locate the mark in each of the detected `documents`.

    `tokens` counts the tokens of every document in the batch, and `width` is the context's.
    `breaks` runs over all those tokens: 1 where a sentence starts, 2 where a line does.
    `reference` is the law of wholly marked text by the same model.

    Spans above `log_level` are dropped. If that leaves none, the evidence is spread thinly, and
    one span covers it all, whatever its p-value.
    """
    if not len(documents):
        return []
    spans, counts = proposals(evidence, documents, tokens, width, breaks)
    spans, log_pvalues = _significant(evidence, documents, spans, log_level)
    firsts = np.searchsorted(spans[:, _OWNER], np.arange(len(documents) + 1))

    inside, small, scored = _tally(evidence.pivots, spans, len(documents))
    counts = np.array([inside, np.minimum(counts[:, 0], inside), np.maximum(counts[:, 1], inside)])
    shares = map(Share, *(counts / np.maximum(tokens[documents], 1)).tolist())
    if reference is None:
        intact = list(map(Intact, from_small_pivots(small, scored, _SMALL)[1].tolist()))
    else:
        intact = [_survival(evidence, own, reference) for own in np.split(spans, firsts[1:-1])]

    found = list(map(Passage, *spans.T[[_START, _END]].tolist(), (log_pvalues / _LN_10).tolist()))
    grouped = (found[first:last] for first, last in pairwise(firsts.tolist()))
    doubted = np.empty((0, 3), np.int64)
    if breaks is not None:
        doubted = unproven(evidence, (tokens.cumsum() - tokens)[documents], spans, breaks)
    edges = list(zip(*doubted.T[[_START, _END]].tolist(), strict=True))
    firsts = np.searchsorted(doubted[:, _OWNER], np.arange(len(documents) + 1))
    sentences = [edges[first:last] for first, last in pairwise(firsts.tolist())]
    return list(map(Location, grouped, shares, intact, sentences))


def _significant(
    evidence: Evidence, documents: Ints, spans: Ints, log_level: float
) -> tuple[Ints, Floats]:
    overall = auto_log_pvalues(evidence, documents)[0]
    log_pvalues = _log_pvalues(evidence, documents, spans, overall)
    kept = log_pvalues <= log_level
    owners = spans[:, _OWNER]
    thin = np.flatnonzero(np.bincount(owners, kept) == 0)
    if len(thin):
        first, last = np.searchsorted(owners, thin), np.searchsorted(owners, thin + 1) - 1
        spans[first, _END], spans[first, _LAST] = spans[last, _END], spans[last, _LAST]
        log_pvalues[first] = _log_pvalues(evidence, documents, spans[first], overall)
        kept[first] = True
    return spans[kept], log_pvalues[kept]


def _log_pvalues(evidence: Evidence, documents: Ints, spans: Ints, overall: Floats) -> Floats:
    """Closed testing: the document must be significant, and a lesser span must pass the scan.

    In an unmarked document the first step holds the level. In any other, the claim that the
    whole holds marked text is true, and the scan holds the level over all unmarked stretches.
    """
    owners = documents[spans[:, _OWNER]]
    stretches = spans[:, [_FIRST, _LAST, _LAST]].copy()
    stretches[:, 2] = evidence.bounds[owners + 1] - evidence.bounds[owners]
    lesser = stretches[:, 1] - stretches[:, 0] < stretches[:, 2]
    log_pvalues = overall[spans[:, _OWNER]]
    scanned = best_stretch(evidence, stretches[lesser])
    log_pvalues[lesser] = np.maximum(log_pvalues[lesser], scanned)
    return log_pvalues


@interpretable
@kernel
def _tally(pivots: Floats, spans: Ints, documents: int) -> Ints:
    """Per document: its spans' tokens, their small pivots, and all their pivots."""
    tally = np.zeros((3, documents), np.int64)
    for i in range(len(spans)):
        small = 0
        for pivot in pivots[spans[i, _FIRST] : spans[i, _LAST]]:
            small += pivot <= _SMALL
        tally[0, spans[i, _OWNER]] += spans[i, _END] - spans[i, _START]
        tally[1, spans[i, _OWNER]] += small
        tally[2, spans[i, _OWNER]] += spans[i, _LAST] - spans[i, _FIRST]
    return tally


def _survival(evidence: Evidence, spans: Ints, law: Histogram) -> Intact:
    pivots = np.concatenate([evidence.pivots[first:last] for *_, first, last in spans.tolist()])
    estimate, low, high = most_likely(pivots, law)
    return Intact(low, estimate, high)


def along(evidence: Evidence, document: int) -> Floats:
    """Each pivot's ln likelihood ratio. Their running sum rises through marked text only."""
    own = slice(*evidence.bounds[document : document + 2])
    if evidence.assisted:
        return evidence.assisted.values[own]
    pivots = evidence.pivots[own]
    bins = bins_of(pivots)
    # A table made for stronger text would fall through a weak mark.
    tables = np.log([ratio_table(evidence.marked, s, 0.55) for s in (CHAT, COLD_CHAT)])
    return tables[np.argmax([_largest_rise(table[bins]) for table in tables])][bins]


def _largest_rise(log_ratios: Floats) -> float:
    sums = np.concatenate([[0], log_ratios.cumsum()])
    return float((sums - np.minimum.accumulate(sums)).max())
