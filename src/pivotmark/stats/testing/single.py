"""One test on one array of pivots."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pivotmark.arrays import Floats
from pivotmark.errors import PivotmarkError
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.testing.outcome import Outcome
from pivotmark.stats.testing.registry import resolve


def checked_pivots(pivots: ArrayLike) -> Floats:
    """A user's pivots as a contiguous array, or an error that names the first bad one."""
    try:
        values = np.asarray(pivots).astype(np.float64, order="C", casting="same_kind")
    except (TypeError, ValueError):
        raise PivotmarkError("pivots must be a flat list or array of numbers in [0, 1]") from None
    if values.ndim != 1:
        raise PivotmarkError(f"pivots must be one-dimensional, but have shape {values.shape}")
    if not len(values):
        raise PivotmarkError("there are no pivots: the array is empty")
    valid = (values >= 0) & (values <= 1)
    if not valid.all():
        index = int(valid.argmin())
        value = "NaN" if math.isnan(values[index]) else values[index]
        raise PivotmarkError(f"pivots must lie in [0, 1], but the one at index {index} is {value}")
    return values


def test(pivots: ArrayLike, name: str = "auto", **params: float) -> Outcome:  # noqa: PT028
    """Test pivots that are independent and uniform on [0, 1] in unmarked text, large if marked.

    >>> round(test([0.99, 0.7, 0.999, 0.95], "ars").log10_pvalue, 2)
    -3.93
    """
    return resolve(name, **params)(Evidence.of_pivots(checked_pivots(pivots))).of(0, name)


test.__test__ = False  # type: ignore[attr-defined]  # or pytest collects it wherever it is imported
