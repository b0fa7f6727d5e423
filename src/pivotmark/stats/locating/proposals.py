"""Where a document is probably marked, by a hidden Markov model fitted to its strength."""

from functools import cache

import numpy as np

from pivotmark.arrays import Bytes, Floats, Ints
from pivotmark.jit import interpretable, interpretable_on, kernel
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.locating.hmm import (
    LARGEST_LOG_RATIO,
    STRENGTHS,
    Track,
    posterior,
    strength_likelihoods,
)
from pivotmark.stats.marked import MarkedLaw
from pivotmark.stats.ratios import CHAT, COLD_CHAT, LIVELY, WIDTHS, bin_of, ratio_table

_UNSCORED = len(WIDTHS)  # the table row of a token without a pivot

# These constants steer only power. They were chosen with `benchmarks.power.passages` in view.
# Chances per token that a passage starts and ends, and the most that one break can take.
_ENTER, _LEAVE, _LIKELIEST = 0.003, 0.007, 0.3
# A long document is taken to have so many passages, or as many more as it then shows. Expecting
# one every few hundred tokens would explain its unmarked text as faintly marked.
_FEW_PASSAGES = 3.0
# How passages' edges divide among any token, a sentence's first, and a paragraph's first.
_EDGE_SHARES = (0.25, 0.2, 0.55)
# The share's interval counts the tokens that are marked, or may be, beyond this much doubt.
_DOUBT = 0.04

# From a document's strength to its passages': mostly the same, or a neighbour.
_NEAR = np.exp(-0.5 * np.subtract.outer(np.arange(STRENGTHS), np.arange(STRENGTHS)) ** 2) + 1e-3
_NEAR /= _NEAR.sum(axis=1, keepdims=True)


@cache
def _strengths(marked: MarkedLaw, assisted: bool) -> tuple[Floats, Floats]:
    """A `Track`'s table and trust. With an assistant, three strengths still do without it."""
    trust = np.array([0, 0, 0, 0.12, 0.3, 0.55, 0.8, 0.97]) if assisted else np.zeros(STRENGTHS)
    surprisals = (COLD_CHAT, CHAT, LIVELY) if assisted else np.geomspace(0.2, 5, STRENGTHS)
    table = np.tile(1 - trust, (_UNSCORED + 1, 1))
    for k, surprisal in enumerate(surprisals):
        table[:_UNSCORED, k] = ratio_table(marked, surprisal, 0.87)
    return table, trust


@interpretable
@kernel
def _switch_chances(kinds: Bytes, entering: float) -> tuple[Floats, Floats]:
    """The chances that a passage starts, and ends, at each kind of break in this document."""
    sentences = paragraphs = 0
    for kind in kinds[1:]:
        sentences += kind >= 1
        paragraphs += kind >= 2
    counts = (len(kinds), sentences, paragraphs)
    enter, leave, favour, unspent = np.empty(3), np.empty(3), np.zeros(3), 0.0
    for kind in range(2, -1, -1):
        unspent += _EDGE_SHARES[kind]
        if counts[kind]:
            for stronger in range(kind, 3):
                favour[stronger] += unspent * len(kinds) / (counts[kind] + 2)
            unspent = 0.0
    for kind in range(3):
        enter[kind] = min(entering * favour[kind], _LIKELIEST)
        leave[kind] = min(_LEAVE * favour[kind], _LIKELIEST)
    return enter, leave


@interpretable
@kernel
def _fit(track: Track) -> tuple[Floats, float]:
    """The law of a passage's strength in this document, and the chance that all of it is marked."""
    logs = strength_likelihoods(track)
    best = max(logs[0])
    prior, in_passages, whole = np.zeros(STRENGTHS), 0.0, 0.0
    for k in range(STRENGTHS):
        weight = np.exp(logs[0, k] - best)
        in_passages += weight
        whole += np.exp(min(logs[1, k] - best, 100.0))
        for j in range(STRENGTHS):
            prior[j] += weight * _NEAR[k, j]
    for j in range(STRENGTHS):
        prior[j] /= in_passages
    return prior, whole / (whole + in_passages)


@interpretable
@kernel
def _runs(
    chances: Floats, whole: float, lag: int, bridge: float
) -> tuple[list[tuple[int, int]], int, int]:
    """The likely stretches (all the text if none is), and the counts of sure and possible tokens.

    A token is in a passage if its own pivot is marked, or the one `lag` tokens later.
    """
    n = len(chances)
    runs = []
    start, end, unmarked, sure, possible = -1, n, 0.0, 0, 0
    for t in range(n):
        chance = whole + (1 - whole) * max(chances[max(t, lag)], chances[min(t + lag, n - 1)])
        sure += chance > 1 - _DOUBT
        possible += chance > _DOUBT
        if chance <= 0.5:
            unmarked += 1 - chance
            continue
        if start < 0:
            start = t
        elif unmarked > bridge:
            runs.append((start, end))
            start = t
        end, unmarked = t + 1, 0.0
    runs.append((max(start, 0), end))
    return runs, sure, possible


@interpretable_on("offsets", np.max)
@kernel
def _search(
    scored: tuple[Floats, Ints, Ints, Floats],
    documents: Ints,
    tokens: Ints,
    offsets: Ints,
    width: int,
    bridge: float,
    breaks: Bytes,
    table: Floats,
    trust: Floats,
) -> tuple[Ints, Ints]:
    pivots, positions, bounds, log_ratios = scored
    spans, counts = [], np.empty((len(documents), 2), np.int64)
    for i, d in enumerate(documents):
        n, first = tokens[d], bounds[d]
        rows, assisted = np.empty(n, np.uint8), np.empty(n if len(log_ratios) else 0, np.float32)
        rows[:], assisted[:] = _UNSCORED, 1
        for j in range(first, bounds[d + 1]):
            rows[positions[j]] = bin_of(pivots[j])
            if len(log_ratios):
                assisted[positions[j]] = np.exp(min(log_ratios[j], LARGEST_LOG_RATIO))
        kinds = breaks[offsets[d] - n : offsets[d]] if len(breaks) else np.zeros(n, np.uint8)
        lag, chances, expected = min(width, max(n - 1, 0)), np.empty(n), _FEW_PASSAGES
        while True:
            enter, leave = _switch_chances(kinds, min(_ENTER, expected / max(n, 1)))
            track = Track(
                table, trust, rows[lag:], assisted[lag:], kinds, kinds[lag:], enter, leave
            )
            prior, whole = _fit(track)
            posterior(track, prior, chances[lag:])
            runs, counts[i, 0], counts[i, 1] = _runs(chances, whole, lag, bridge)
            if len(runs) <= 1.5 * expected or expected >= _ENTER * n:
                break
            expected = len(runs) + _FEW_PASSAGES
        for start, end in runs:
            while first < bounds[d + 1] and positions[first] < start:
                first += 1
            last = first
            while last < bounds[d + 1] and positions[last] < end:
                last += 1
            spans.append((i, start, end, first, last))
    return np.array(spans), counts


def proposals(
    evidence: Evidence, documents: Ints, tokens: Ints, width: int, breaks: Bytes | None
) -> tuple[Ints, Ints]:
    """At least one span per document, and each document's fewest and most marked tokens.

    A span's row holds its index into `documents`, its start and end in tokens, and its start and
    end in the batch's pivots.
    """
    assisted = evidence.assisted
    log_ratios = np.empty(0) if assisted is None else assisted.values
    scored = evidence.pivots, evidence.positions, evidence.bounds, log_ratios
    kinds = np.empty(0, np.uint8) if breaks is None else breaks
    strengths = _strengths(evidence.marked, assisted is not None)
    bridge = float(evidence.scale.bridge)
    return _search(scored, documents, tokens, tokens.cumsum(), width, bridge, kinds, *strengths)
