"""How much of one array of pivots is marked."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pivotmark.arrays import Floats
from pivotmark.errors import PivotmarkError, unknown_name
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.locating.answers import Share
from pivotmark.stats.locating.locate import PASSAGE_LEVEL
from pivotmark.stats.locating.passages import locate_pivots
from pivotmark.stats.locating.proportion import (
    Histogram,
    Reference,
    from_small_pivots,
    most_likely,
)
from pivotmark.stats.marked import GUMBEL, MarkedLaw
from pivotmark.stats.testing.auto import auto
from pivotmark.stats.testing.single import checked_pivots

_METHODS = ("auto", "initial", "refined", "optimal")


def share(
    pivots: ArrayLike,
    method: str = "auto",
    reference: ArrayLike | Reference | None = None,
    *,
    delta: float = 0.1,
    marked: MarkedLaw = GUMBEL,
) -> Share:
    """Estimate the marked fraction, with a 95% interval.

    `reference` is a sample of wholly marked pivots, or their law with `cdf` and `pdf`. "refined"
    and "optimal" need it, and "auto" is then "optimal". Without it, "auto" gives the fraction
    inside marked passages. "initial" and "refined" count the pivots up to `delta`; "initial" is
    too low by an unknown amount, so its interval ends at 1.

    >>> share([0.5] * 100 + [0.999] * 50 + [0.5] * 50).estimate
    0.25
    """
    if method not in _METHODS:
        raise unknown_name("method", method, _METHODS)
    if not 0 < delta < 1:
        raise PivotmarkError(f"delta must lie between 0 and 1, not {delta!r}")
    values = checked_pivots(pivots)
    if method == "initial":
        return _by_threshold(values, delta, 0)._replace(high=1.0)
    if reference is None:
        if method == "auto":
            return _in_passages(Evidence.of_pivots(values, marked))
        raise PivotmarkError(f"the {method} estimator needs reference=, a wholly marked sample")
    law = reference if isinstance(reference, Reference) else _histogram(reference, marked)
    if method != "refined":
        return most_likely(values, law)
    marked_small = float(law.cdf(np.array([delta]))[0])
    if not marked_small < delta:
        raise PivotmarkError(f"the reference shows no mark below delta={delta}; try a larger one")
    return _by_threshold(values, delta, marked_small)


def _histogram(sample: ArrayLike, marked: MarkedLaw) -> Histogram:
    try:
        # One row per text is the usual shape of a sample.
        values = checked_pivots(np.ravel(sample) if isinstance(sample, np.ndarray) else sample)
    except PivotmarkError as error:
        raise PivotmarkError(f"reference: {error}") from None
    return Histogram(values, marked)


def _by_threshold(pivots: Floats, delta: float, marked_small: float) -> Share:
    small, count = np.array([(pivots <= delta).sum()]), np.array([len(pivots)])
    return Share(*from_small_pivots(small, count, delta, marked_small)[:, 0].tolist())


def _in_passages(evidence: Evidence) -> Share:
    if auto(evidence).log_pvalue[0] > math.log(PASSAGE_LEVEL):
        return Share(0.0, 0.0, 1.0)  # a mark too weak to detect could cover any part
    return locate_pivots(evidence).share
