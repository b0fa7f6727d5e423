"""Null laws of totals, against slower routes to the same numbers."""

import math

import numpy as np
import pytest
from scipy import special, stats

from pivotmark.stats.laws import Binomial, EitherKey, Gamma, TwoGammas, log_gamma_tails, saddlepoint
from pivotmark.stats.laws.saddlepoint import TabulatedLaw, lugannani_rice
from pivotmark.stats.laws.tails import log_binomial_tail, log_gamma_lower_tail, log_gamma_tail
from pivotmark.stats.marked import GUMBEL
from pivotmark.stats.testing import auto


def log_tails(law, n, totals):
    return law.log_tail(np.array(totals, float), n * np.arange(len(totals) + 1))


@pytest.mark.parametrize("shape", [0.5, 1, 7, 200, 1e5])
def test_gamma_tails_agree_with_scipy(shape):
    for total in stats.gamma.isf([1 - 1e-9, 0.9, 0.5, 0.3, 1e-3, 1e-200], shape):
        assert log_gamma_tail(shape, total) == pytest.approx(
            stats.gamma.logsf(total, shape), abs=1e-8
        )
        assert log_gamma_lower_tail(shape, total) == pytest.approx(
            stats.gamma.logcdf(total, shape), abs=1e-8
        )


def test_tails_stay_finite_past_scipy():
    expected = special.logsumexp(stats.poisson.logpmf(np.arange(1000), 12_000))
    assert expected < -3000 * math.log(10)
    assert log_gamma_tail(1000.0, 12_000.0) == pytest.approx(expected)
    assert log_binomial_tail(10_000.0, 0.25, 10_000.0) == pytest.approx(10_000 * math.log(0.25))


@pytest.mark.parametrize("rate", [0.01, 0.25, 0.99])
def test_binomial_at_every_count(rate):
    counts = np.arange(61)
    expected = stats.binom.logsf(counts - 1, 60, rate)
    assert log_tails(Binomial(3, rate), 20, counts) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("share", [0, 1e-9, 0.1, 0.4999, 0.5, 0.9, 1])
@pytest.mark.parametrize("n", [1, 5, 200, 10**6])
def test_two_gammas_is_a_beta_mixture_of_gammas(share, n):
    for total in n + np.array([-0.9, 0, 4, 30]) * math.sqrt(n):
        logits, step = np.linspace(-1, 1, 1001, retstep=True)
        width = min(30, 150 / math.sqrt(n))
        b = special.expit(width * logits)
        terms = stats.beta.logpdf(b, n, n) + np.log(b * (1 - b) * width * step)
        terms += log_gamma_tails(
            np.full(len(b), 2.0 * n), total / (share * b + (1 - share) * (1 - b))
        )
        found = log_tails(TwoGammas(share), n, [[total, total]])[0]
        assert found == pytest.approx(special.logsumexp(terms), abs=1e-6)


@pytest.mark.parametrize("law", [TwoGammas(0.2), EitherKey()])
def test_two_key_laws_hold_their_level(law):
    totals = np.random.default_rng(0).gamma(30, size=(20_000, 2))
    assert 0.006 < np.mean(log_tails(law, 30, totals) <= math.log(0.01)) < 0.012


def test_either_key_pays_for_its_choice():
    assert log_tails(EitherKey(), 10, [[30, 5], [20, 30], [1, 1]]) == pytest.approx(
        [*(math.log(2) + stats.gamma.logsf([30, 50], [10, 20])), 0]
    )


def test_a_document_without_tokens_has_a_pvalue_of_one():
    one_column = Gamma(), Binomial(1, 0.5), TabulatedLaw(np.arange(2.0), np.ones(2))
    for law in one_column:
        assert log_tails(law, 0, [0]).tolist() == [0]
    for law in TwoGammas(0.3), TwoGammas(0), EitherKey():
        assert log_tails(law, 0, [[0, 0]]).tolist() == [0]


@pytest.mark.parametrize("total", [15.0, 21.0, 40.0, 5000.0])
def test_lugannani_rice_on_a_gamma_sum(total):
    theta = 1 - 20 / total
    found = lugannani_rice(theta, -20 * math.log1p(-theta), total**2 / 20, total)
    assert found == pytest.approx(log_gamma_tail(20.0, total), abs=0.02)


LATTICE_LAWS = {
    "exponential": (np.arange(300), np.exp(-np.arange(300) / 25)),
    "left-skewed": (np.arange(300), np.exp(np.arange(300) / 20)),
    "count": (np.array([0, 100]), np.array([0.75, 0.25])),
    "rare count": (np.array([0, 100]), np.array([0.99, 0.01])),
    "blurred count": (np.array([0, 37, 100]), np.array([0.74, 0.01, 0.25])),
    "spike with rare jumps": (np.arange(300), np.r_[np.full(10, 1e4), np.ones(290)]),
}


@pytest.mark.parametrize("name", LATTICE_LAWS)
@pytest.mark.parametrize("n", [8, 20, 100])
def test_tabulated_law_against_exact_convolution(name, n):
    values, weights = LATTICE_LAWS[name]
    exact = one = np.bincount(values, weights / weights.sum())
    for _ in range(n - 1):
        exact = np.convolve(exact, one)
    tails = np.cumsum(exact[::-1])[::-1]
    totals = np.flatnonzero((exact > 1e-6 * tails) & (tails > 1e-250))
    law = TabulatedLaw(values - 7.0, weights)
    ratios = tails[totals] / np.exp(log_tails(law, n, totals - 7 * n))
    assert ratios.max() < 1.25
    assert ratios[(tails[totals] < 0.3) & (tails[totals] > 1e-20)].max() < 1.04
    if name in ("exponential", "left-skewed"):
        assert ratios[tails[totals] > 1e-6].min() > 0.7


def test_tabulated_law_at_a_million_tokens():
    values = np.arange(31)
    law = TabulatedLaw(values.astype(float), stats.binom.pmf(values, 30, 0.1))
    totals = 3e6 + 1643 * np.array([-1, 1, 6, 30])
    expected = stats.binom.logsf(totals - 1, 3e7, 0.1)
    assert log_tails(law, 10**6, totals) == pytest.approx(expected, abs=0.03)


def test_tabulated_tails_raise_nothing_as_plain_python(monkeypatch):
    """`math` raises where a kernel gives NaN or infinity, and a short check is interpreted."""
    laws, rng = auto._sum_scores(GUMBEL), np.random.default_rng(0)
    bounds = np.append(0, np.geomspace(1, 5000, 3000).astype(int).cumsum())
    cases = []
    for scores, law in zip(laws[0], laws[1:], strict=True):
        means = scores.min() + np.ptp(scores) * rng.beta(0.3, 0.6, 3000)
        totals = means * np.diff(bounds)
        cases.append((law, totals, law.log_tail(totals, bounds)))
    for name in ("lugannani_rice", "_log_tails"):
        monkeypatch.setattr(saddlepoint, name, getattr(saddlepoint, name).py_func)
    for law, totals, compiled in cases:
        assert law.log_tail(totals, bounds) == pytest.approx(compiled)
