"""How strongly a few sentences show a key's mark, and how much is enough."""

from functools import cache

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.keys.key import Key
from pivotmark.schemes.scheme import Scheme
from pivotmark.stats.marked import MarkedLaw
from pivotmark.stats.ratios import WIDTHS, bins_of
from pivotmark.stats.testing.auto import default_ratios
from pivotmark.units.batch import TokenBatch

_MARKED = 3.0  # standard deviations; one unmarked sentence in some hundreds gets there


def is_marked(key: Key, sentence: str) -> bool:
    batch = key.unit.encode([sentence])
    return bool(strengths(key.scheme, batch)[0] > _MARKED * np.sqrt(len(batch.ids)))


def strengths(scheme: Scheme, batch: TokenBatch) -> Floats:
    """Each row's total of the default test's score, whose null mean is 0 and variance 1 a token."""
    steps = scheme.source.steps(batch)
    rows = np.arange(len(batch)).repeat(np.diff(steps.bounds))
    scores = _standard_scores(scheme.marked)[bins_of(scheme.score(steps)[0])]
    return np.bincount(rows, scores, len(batch)).astype(float)


@cache
def _standard_scores(marked: MarkedLaw) -> Floats:
    scores = np.log(default_ratios(marked))
    scores -= scores @ WIDTHS
    return scores / np.sqrt(scores**2 @ WIDTHS)
