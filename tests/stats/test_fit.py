"""Goodness-of-fit tails: each bound against the exact value, each table against other routes."""

import math

import numpy as np
import pytest
from scipy import stats

from pivotmark.stats.testing.fit import cells, distance, divergence, quadratic

TABLED = ["ad", "cvm", "watson", "neyman"]


@pytest.mark.parametrize("s", [-1, 0, 0.5, 1, 2])
@pytest.mark.parametrize("c", [None, 0])
def test_the_tangent_bound_is_conservative_and_close(s, c, monkeypatch):
    statistics = [0.5, 2, 8, 25, 100]
    exact = np.array([divergence.trgof.log_tail(300, t, s, c) for t in statistics])
    monkeypatch.setattr(divergence, "EXACT_UP_TO", 0)
    bound = np.minimum([divergence.trgof.log_tail(300, t, s, c) for t in statistics], 0)
    assert np.all(exact <= bound + 1e-9)
    assert np.all(exact > bound + math.log(0.6))


@pytest.mark.parametrize("s", [-1, 0.3, 0.7, 1.5, 2])
def test_divergence_matches_its_definition(s):
    p, u = np.sort(np.random.default_rng(0).random(50) ** 1.5), np.arange(1, 51) / 50
    eligible = (p >= 1 / 50) & (p < u) & ((u < 1) | (s > 0))
    u, v = u[eligible], p[eligible]
    plain = (1 - u**s * v ** (1 - s) - (1 - u) ** s * (1 - v) ** (1 - s)) / (s * (1 - s))
    assert divergence.trgof.statistic(p, s) == pytest.approx(50 * plain.max())


def test_higher_criticism_is_trgof_at_two():
    p = np.sort(np.random.default_rng(0).random(50) ** 1.5)
    t = divergence.hc.statistic(p)
    assert t**2 / 2 == pytest.approx(divergence.trgof.statistic(p))
    assert divergence.hc.log_tail(50, t) == pytest.approx(divergence.trgof.log_tail(50, t**2 / 2))


@pytest.mark.parametrize(("n", "k"), [(50, 20), (300, 20), (400, 2), (400, 5), (60, 100)])
def test_the_chi_square_bound_is_conservative_and_close(n, k, monkeypatch):
    statistics = k - 1 + math.sqrt(2 * k) * np.array([0, 2, 5, 9])
    monkeypatch.setattr(cells, "_EXACT_COST", 2000)
    exact = np.array([cells.chi2.log_tail(n, t, k) for t in statistics])
    monkeypatch.setattr(cells, "EXACT_UP_TO", 0)
    bound = np.array([cells.chi2.log_tail(n, t, k) for t in statistics])
    assert np.all(exact < bound)
    assert np.all(exact > bound + math.log(0.5))


@pytest.mark.parametrize("tail", [distance.log_ks_tail, distance.log_kuiper_tail])
def test_distance_tails_join_up_where_the_method_changes(tail, monkeypatch):
    for n, t in (3, 0.5), (8, 0.5), (100, 0.21), (900, 0.07):
        assert tail(n, t - 1e-12) == pytest.approx(tail(n, t + 1e-12), abs=1e-7)
    exact = np.array([tail(10_000, t) for t in (0.007, 0.012, 0.0209)])
    monkeypatch.setattr(distance, "EXACT_UP_TO", 0)
    excess = np.array([tail(10_000, t) for t in (0.007, 0.012, 0.0209)]) - exact
    assert np.all((excess > 0) & (excess < 0.03))


@pytest.mark.parametrize("name", TABLED)
@pytest.mark.parametrize("n", [2, 9, 44])
def test_tables_against_plain_simulation(name, n):
    test = getattr(quadratic, name)
    rows = np.sort(np.random.default_rng(n).random((20_000, n)))
    statistics = np.sort([test.statistic(p) for p in rows])[::-1]
    for rank in 5000, 500, 100:
        ratio = rank / len(rows) / math.exp(test.log_tail(n, statistics[rank - 1]))
        assert 0.5 < ratio < 1 + 3 / math.sqrt(rank)


@pytest.mark.parametrize("n", [5000, 10**6])
def test_tables_approach_the_limit_laws(n):
    for p in 1e-2, 1e-5, 1e-9:
        # Watson's limit is Kolmogorov's, rescaled.
        watson = quadratic.watson.log_tail(n, (stats.kstwobign.isf(p) / math.pi) ** 2)
        neyman = quadratic.neyman.log_tail(n, stats.chi2.isf(p, 3))
        assert 0.5 < p / math.exp(watson) < 1.05
        assert 0.5 < p / math.exp(neyman) < 1.05


@pytest.mark.parametrize("name", TABLED)
def test_tabled_tails_never_level_off(name):
    statistics = np.geomspace(1, 20_000, 300) * {"watson": 0.05, "cvm": 0.2}.get(name, 1)
    tails = [getattr(quadratic, name).log_tail(20_000, t) for t in statistics]
    assert np.all(np.diff(tails) < 0)


@pytest.mark.parametrize("width", [1e-4, 0.01, 0.3, 1, 3, 30])
def test_the_inequality_behind_the_anderson_darling_bound(width):
    """If KL(Fn(x), x) <= width everywhere, then A2 / n <= 4 width, even at the band's far edge."""
    logits, step = np.linspace(-300, 0, 6000, retstep=True)
    x = 1 / (1 + np.exp(-logits))
    low, high = np.log(x), np.zeros_like(x)
    for _ in range(50):  # below 1/2 the band reaches further up than down
        u = np.exp(middle := (low + high) / 2).clip(max=1 - 1e-16)
        inside = u * np.log(u / x) + (1 - u) * (np.log1p(-u) - np.log1p(-x)) <= width
        low, high = np.where(inside, middle, low), np.where(inside, high, middle)
    assert 2 * step * np.sum((u - x) ** 2) <= 4 * width
