"""Which of many keys could matter to each document: few test calls, and no result per key."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.keys.key import Key
from pivotmark.stats.evidence import Evidence, Score
from pivotmark.verify.judge import Judge
from pivotmark.verify.rows import Rows

_HELD = 1 << 17  # pivots and rows awaiting their test, whatever the number of keys
_NOTABLE = 0.01  # a p-value
_TOO_SHORT = 1e4  # added to ln p, it ranks such a row behind every other

Keyed = tuple[Key, Evidence]
Screen = Callable[[Judge, Rows, Iterable[Keyed]], dict[Key, set[int]]]


def shortlist(judge: Judge, rows: Rows, evidence: Iterable[Keyed]) -> dict[Key, set[int]]:
    """The documents for which each key is detected, or has the smallest p-value of a reading."""
    log_levels = math.log(judge.alpha) - judge.costs(rows) + 1e-9  # the judge decides a tie
    chosen: dict[Key, set[int]] = {}
    leaders, leads = np.empty(len(log_levels), object), np.full(len(log_levels), np.inf)
    for keys, log_pvalues in _tested(judge, evidence):
        for index, row in np.argwhere(log_pvalues <= log_levels).tolist():
            chosen.setdefault(keys[index], set()).add(rows.owners[row])
        least = log_pvalues.min(axis=0)
        ahead = least < leads
        leaders[ahead], leads[ahead] = keys[log_pvalues.argmin(axis=0)[ahead]], least[ahead]
    for key, owner in zip(leaders, rows.owners, strict=True):
        chosen.setdefault(key, set()).add(owner)
    return chosen


def notable(judge: Judge, rows: Rows, evidence: Iterable[Keyed]) -> dict[Key, set[int]]:
    """The documents for which each key is detected or nearly so. All the keys are of one layer."""
    chosen: dict[Key, set[int]] = {}
    for keys, log_pvalues in _tested(judge, evidence):
        log_levels = math.log(max(judge.alpha, _NOTABLE)) - judge.costs_under(keys[0], rows) + 1e-9
        for index, row in np.argwhere(log_pvalues <= log_levels).tolist():
            chosen.setdefault(keys[index], set()).add(rows.owners[row])
    return chosen


def _tested(judge: Judge, evidence: Iterable[Keyed]) -> Iterator[tuple[Any, Floats]]:
    """Some of the keys at a time, with ln p by key and row."""
    for group in _alike(evidence):
        keys, stack = np.array([key for key, _ in group]), _stacked([each for _, each in group])
        log_pvalues = judge.test(stack).log_pvalue + stack.log_searched
        log_pvalues[stack.counts < stack.scale.fewest_scored] += _TOO_SHORT
        yield keys, log_pvalues.reshape(len(keys), -1)


def _alike(evidence: Iterable[Keyed]) -> Iterator[list[Keyed]]:
    """Groups whose laws agree, so that one test call serves each."""
    groups: dict[object, list[Keyed]] = {}
    held = 0
    for key, each in evidence:
        laws = tuple(score and score.law for score in _scores(each))
        try:
            group = groups.setdefault((each.marked, each.log_searched, laws), [])
        except TypeError:  # a law that holds arrays belongs to this evidence alone
            group = groups[key] = []
        group.append((key, each))
        held += len(each.pivots) + len(each.bounds)
        if held >= _HELD:
            yield from groups.values()
            groups, held = {}, 0
    yield from groups.values()


def _scores(evidence: Evidence) -> tuple[Score | None, ...]:
    return evidence.own_sum, evidence.own_count, evidence.assisted


def _joined(scores: Iterable[Score | None]) -> Score | None:
    alike = [score for score in scores if score]
    return Score(np.concatenate([score.values for score in alike]), alike[0].law) if alike else None


def _stacked(parts: list[Evidence]) -> Evidence:
    """The first key's rows, then the second's, and so on."""
    first = parts[0]
    if len(parts) == 1:
        return first
    counts = np.diff([part.bounds for part in parts]).ravel()
    own_sum, own_count, assisted = map(_joined, zip(*map(_scores, parts), strict=True))
    return replace(
        first,
        pivots=np.concatenate([part.pivots for part in parts]),
        positions=np.concatenate([part.positions for part in parts]),
        bounds=np.concatenate([[0], counts.cumsum()]),
        own_sum=own_sum,
        own_count=own_count,
        assisted=assisted,
    )
