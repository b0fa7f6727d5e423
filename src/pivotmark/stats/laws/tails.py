"""Logs of the classical tails, finite where SciPy's return -inf. Kernels may call them."""

import math

from pivotmark.jit import kernel

# The least 1 - pivot that a double can hold: pivots of exactly 0 or 1 count as this near.
SMALLEST_P = 2.0**-53
_PRECISION = 1e-16


@kernel
def _log_gamma_near_side(shape: float, total: float) -> float:
    """The lower tail below shape + 1 (DLMF 8.7.1), and from there the upper (DLMF 8.9.2)."""
    front = shape * math.log(total) - total - math.lgamma(shape)
    if total < shape + 1:
        term = series = 1 / shape
        while term > series * _PRECISION:
            shape += 1
            term *= total / shape
            series += term
        return front + math.log(series)
    base = total + 1 - shape
    ratio = step = fraction = 1 / base
    k = 0.0
    while abs(step) > fraction * _PRECISION:  # Steed's method
        k += 1
        base += 2
        ratio = 1 / (base + k * (shape - k) * ratio)
        step *= base * ratio - 1
        fraction += step
    return front + math.log(fraction)


@kernel
def log_gamma_tail(shape: float, total: float) -> float:
    """ln P(Gamma(shape) >= total), in O(sqrt(shape)) steps; 0 if the shape is 0."""
    if shape <= 0 or total <= 0:
        return 0.0
    near = _log_gamma_near_side(float(shape), float(total))
    return math.log1p(-math.exp(near)) if total < shape + 1 else near


@kernel
def log_gamma_lower_tail(shape: float, total: float) -> float:
    """ln P(Gamma(shape) <= total) for a positive total; 0 if the shape is 0."""
    if shape <= 0:
        return 0.0
    near = _log_gamma_near_side(float(shape), float(total))
    return near if total < shape + 1 else math.log1p(-math.exp(near))


@kernel
def log_binomial_tail(trials: float, rate: float, count: float) -> float:
    """ln P(Binomial(trials, rate) >= count), for whole numbers with count <= trials."""
    if count <= 0 or rate >= 1:
        return 0.0
    log_hit, log_miss = math.log(rate), math.log1p(-rate)
    k = float(count)
    below_mean = k < trials * rate
    if below_mean:  # sum the other side, whose terms fall
        k, log_hit, log_miss = trials - k + 1.0, log_miss, log_hit
    first = math.lgamma(trials + 1.0) - math.lgamma(k + 1) - math.lgamma(trials - k + 1)
    first += k * log_hit + (trials - k) * log_miss
    odds = math.exp(log_hit - log_miss)
    term = series = 1.0
    while term > series * _PRECISION:
        term *= odds * (trials - k) / (k + 1)
        series += term
        k += 1
    side = min(first + math.log(series), 0.0)
    return math.log1p(-math.exp(side)) if below_mean else side
