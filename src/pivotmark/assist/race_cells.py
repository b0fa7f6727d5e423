"""A Gumbel-max race, reduced to one cell of a grid whose null chances are known exactly.

Token v finishes at E_v / P_v, where E_v = -ln u_v. One axis is the emitted token's E, which is
small in marked text. The other is the least E_v / r_v over its rivals, for weights r that sum to
1, which is large because they lost. In unmarked text the two are independent Exp(1), whatever the
rivals and weights are, as long as no key chose them.
"""

from typing import Any

import numpy as np

from pivotmark.arrays import Bools, Floats, Ints

SHARPNESS = 1.4  # the rivals' weights are the small model's probabilities at about this 1 / T


def _edges(log_odds: Floats) -> Floats:
    """The quantiles of Exp(1) at these log odds."""
    return np.logaddexp(0, log_odds)


_OWN = _edges(np.concatenate([np.linspace(-9, -4.2, 6), np.linspace(-3.5, 3, 13)]))
_RIVAL = _edges(np.linspace(-4.5, 3, 13))

_OWN_NULL, _RIVAL_NULL = (-np.diff(np.exp(-np.r_[0, edges, np.inf])) for edges in (_OWN, _RIVAL))
NULL_CHANCES: Floats = np.outer(_OWN_NULL, _RIVAL_NULL).ravel()


def rival_weights(rival_log_probs: Any, usable: Bools) -> Floats:
    """Each row sums to 1, or to 0 if it has no usable rival."""
    weights = usable * np.exp(SHARPNESS * rival_log_probs.astype(np.float64).clip(min=-30))
    return weights / weights.sum(axis=1, keepdims=True).clip(min=1e-300)


def cells(own: Floats, rivals: Floats, weights: Floats) -> Ints:
    """From the E of each token, shape [n], and of its rivals, shape [n, rivals]."""
    with np.errstate(divide="ignore"):
        best = (rivals / weights).min(axis=1)
    return np.searchsorted(_OWN, own) * len(_RIVAL_NULL) + np.searchsorted(_RIVAL, best)


def ratios(chances: Floats, usable: Bools) -> Floats:
    """[steps, cells]: marked against unmarked, and constant along an axis that is not usable.

    `usable` has a column for the emitted token, then one for each rival.
    """
    grids = chances.reshape(-1, len(_OWN_NULL), len(_RIVAL_NULL)).copy()
    no_own, no_rival = ~usable[:, 0], ~usable[:, 1:].any(axis=1)
    grids[no_own] = grids[no_own].sum(1, keepdims=True) * _OWN_NULL[:, None]
    grids[no_rival] = grids[no_rival].sum(2, keepdims=True) * _RIVAL_NULL
    return grids.reshape(chances.shape) / NULL_CHANCES
