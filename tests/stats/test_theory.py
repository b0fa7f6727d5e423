import math

import numpy as np
import pytest
from scipy.stats import gamma

from pivotmark import stats
from pivotmark.errors import PivotmarkError


@pytest.mark.parametrize(
    ("delta", "law"),
    [(0.1, [0.9, 0.1]), (0.5, [0.5] * 2), (0.7, [0.3, 0.3, 0.3, 0.1]), (0.9, [0.1] * 10)],
)
def test_least_favourable(delta, law):
    assert stats.least_favourable(delta).tolist() == pytest.approx(law)


def test_any_function_is_a_score():
    assert stats.efficiency(math.log, 0.3, 0.5) == pytest.approx(stats.efficiency("log", 0.3, 0.5))
    # At delta = 1/2 the marked CDF is y^2, and an indicator's rate is a Bernoulli divergence.
    a = 0.8123
    expected = a * math.log(1 / a) + (1 - a) * math.log((1 - a) / (1 - a * a))
    assert stats.efficiency(lambda y: y >= a, 0.5) == pytest.approx(expected)


def test_rates_at_the_extremes():
    assert stats.efficiency("neg_d", 0.7) == math.inf
    assert stats.efficiency("neg_d", 0.7, share=0.5) < 1
    assert stats.efficiency(lambda y: -y, 0.5) == pytest.approx(0, abs=1e-9)
    assert stats.efficiency("optimal_inverse", 0.3) > stats.efficiency("neg_d", 0.3)


@pytest.mark.parametrize(("power", "alpha"), [(0.9, 1e-4), (0.3, 0.01), (0.999, 1e-9)])
def test_tokens_needed_where_both_laws_are_gamma(power, alpha):
    n = np.arange(1, 500)
    exact = n[gamma.cdf(2 * gamma.ppf(alpha, n), n) >= power][0]
    assert 0 <= stats.tokens_needed("log", 0.5, power=power, alpha=alpha) - exact <= 1


def test_tokens_needed_gives_that_power_after_edits():
    n = stats.tokens_needed("ars", 0.3, share=0.6, power=0.8)
    rng = np.random.default_rng(0)
    q = rng.choice([1, 0.7, 0.3], (4000, n), p=[0.4, 0.6 * 0.7, 0.6 * 0.3])
    totals = -np.log1p(-(rng.random(q.shape) ** q)).sum(axis=1)
    assert np.mean(totals >= gamma.isf(1e-4, n)) == pytest.approx(0.8, abs=0.025)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: stats.least_favourable(1), "delta"),
        (lambda: stats.efficiency("ars", math.nan), "delta"),
        (lambda: stats.efficiency("ars", []), "delta"),
        (lambda: stats.efficiency("ars", 0.1, share=0), "share"),
        (lambda: stats.efficiency("ks", 0.1), "unknown score"),
        (lambda: stats.efficiency(lambda y: math.inf, 0.1), "finite"),
        (lambda: stats.tokens_needed("ars", 0.1, power=1), "power"),
        (lambda: stats.tokens_needed(lambda y: -y, 0.1), "more than"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(PivotmarkError, match=cause):
        call()
