"""How strongly short texts show a key's mark."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.keys.key import Key
from pivotmark.stats.marked import MarkedLaw
from pivotmark.stats.ratios import bins_of
from pivotmark.stats.testing.auto import default_ratios
from pivotmark.stats.testing.sums import document_totals


def strengths(key: Key, texts: Sequence[str]) -> Floats:
    """Each text's ln likelihood ratio, as the default test scores it."""
    steps = key.scheme.source.steps(key.unit.encode(texts))
    scores = _log_ratios(key.scheme.marked)[bins_of(key.scheme.score(steps)[0])]
    return document_totals(scores, steps.bounds)


@cache
def _log_ratios(marked: MarkedLaw) -> Floats:
    return np.log(default_ratios(marked))
