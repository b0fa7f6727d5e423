"""Many documents at once: how far the list of those flagged can be trusted."""

import numpy as np
from numpy.typing import ArrayLike

from pivotmark.arrays import Floats, Ints
from pivotmark.errors import PivotmarkError


def log10_qvalues(log10_pvalues: ArrayLike) -> Floats:
    """Benjamini-Hochberg q-values, in logs and in the order given.

    Among the documents with a q-value up to q, the expected fraction of false alarms is at most
    q. That holds when unmarked documents are independent or positively dependent, as copies are.

    >>> log10_qvalues([-500.0, 0.0, -2.0]).round(2).tolist()
    [-499.52, 0.0, -1.82]
    """
    values = np.asarray(log10_pvalues, dtype=np.float64)
    if values.ndim != 1 or not (values <= 0).all():
        raise PivotmarkError("q-values need a flat list of log10 p-values, each at most 0")
    distinct, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return step_up(distinct, counts)[places]


def step_up(log10_pvalues: Floats, counts: Ints) -> Floats:
    """The q-values of rising p-values, each of which stands for `counts` documents."""
    adjusted = log10_pvalues + np.log10(counts.sum() / counts.cumsum())
    return np.minimum.accumulate(adjusted[::-1])[::-1]
