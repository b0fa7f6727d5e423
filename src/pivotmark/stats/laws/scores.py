"""The scores h(y) of the sum tests, and the least-favourable laws behind the minimax ones."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.errors import PivotmarkError

ScoreFunction = Callable[[Floats], Floats]

DEFAULT_DELTA = 0.1
# The inverse transform's marked density vanishes at large distances, where edits still land.
_DENSITY_FLOOR = 0.01


def least_favourable(delta: float) -> Floats:
    """The next-token law that is hardest to detect, of those with no probability above 1 - delta.

    >>> least_favourable(0.6).round(3).tolist()
    [0.4, 0.4, 0.2]
    """
    if not 1e-6 <= delta <= 1 - 1e-6:
        raise PivotmarkError(f"delta must be from 0.000001 to 0.999999, not {delta}")
    top = 1 - delta
    full = math.floor(1 / top * (1 + 1e-9))
    rest = 1 - full * top
    return np.array([top] * full + [rest] * (rest > 1e-9))


def gumbel_log_density(y: Floats, delta: float) -> Floats:
    """ln of the Gumbel-max pivot's density under the least-favourable law."""
    law = least_favourable(delta)
    log_y, full = np.log(y), np.count_nonzero(law == law[0])
    main = math.log(full) + (1 / law[0] - 1) * log_y
    return main if full == len(law) else np.logaddexp(main, (1 / law[-1] - 1) * log_y)


def inverse_density(y: Floats, delta: float) -> Floats:
    """The density of y = (1 - d)^2 when one token has 1 - delta and all the others are tiny."""
    return np.maximum(1 - delta / np.sqrt(y), 0) / (1 - delta) ** 2


def inverse_log_density(y: Floats, delta: float) -> Floats:
    """Its log, floored."""
    return np.log(np.maximum(inverse_density(y, delta), _DENSITY_FLOOR))


def negative_distance(y: Floats) -> Floats:
    """-d, where d is the inverse transform's distance between the uniform and the token's rank."""
    return np.sqrt(y) - 1


NAMED: dict[str, Callable[..., Floats]] = {
    "ars": lambda y: -np.log1p(-y),
    "log": np.log,
    "indicator": lambda y, threshold=0.5: (y >= threshold).astype(np.float64),
    "optimal": partial(gumbel_log_density, delta=DEFAULT_DELTA),
    "neg_d": negative_distance,
    "optimal_inverse": partial(inverse_log_density, delta=DEFAULT_DELTA),
}
