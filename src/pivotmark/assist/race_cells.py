"""A Gumbel-max race, reduced to one cell of a grid whose null chances are known exactly.

Token v finishes at E_v / P_v, where E_v = -ln u_v. One axis is the emitted token's E, which is
small in marked text. The other is the least E_v / r_v over its rivals, for weights r that sum to
1, which is large because they lost. In unmarked text the two are independent Exp(1), whatever the
rivals and weights are, as long as no key chose them.
"""

from typing import Any

import numpy as np

from pivotmark.arrays import Floats, Ints

_SHARPNESS = 1.4  # the rivals' weights are the small model's probabilities at about this 1 / T


def _edges(log_odds: Floats) -> Floats:
    """The quantiles of Exp(1) at these log odds."""
    return np.logaddexp(0, log_odds)


_OWN = _edges(np.concatenate([np.linspace(-9, -4.2, 6), np.linspace(-3.5, 3, 13)]))
_RIVAL = _edges(np.linspace(-4.5, 3, 13))

NULL_CHANCES: Floats = np.outer(
    *(-np.diff(np.exp(-np.array([0, *edges, np.inf]))) for edges in (_OWN, _RIVAL))
).ravel()


def cells(own: Floats, rivals: Floats, rival_log_probs: Any) -> Ints:
    """From the E of each token, shape [n], and of its rivals, shape [n, rivals]."""
    gaps = (rival_log_probs - rival_log_probs[:, :1]).astype(np.float64)
    weights = np.exp(_SHARPNESS * gaps.clip(min=-30))
    best = (rivals / weights).min(axis=1) * weights.sum(axis=1)
    return np.searchsorted(_OWN, own) * (len(_RIVAL) + 1) + np.searchsorted(_RIVAL, best)
