import math

import numpy as np
import pytest

from pivotmark import stats
from pivotmark.stats import marked
from pivotmark.stats.evidence import Evidence, Score
from pivotmark.stats.laws import TwoGammas
from pivotmark.stats.ratios import CHAT, EDGES, WIDTHS, bin_of, bins_of, ratio_table
from pivotmark.stats.testing.auto import auto
from pivotmark.stats.testing.stretch import ASSISTED_WEIGHT
from pivotmark.stats.testing.sums import ars

LAWS = [
    marked.GUMBEL,
    marked.INVERSE,
    marked.COUPLING,
    marked.green_list(0.25, 2.0),
    marked.green_list(0.001, 99.0),
    marked.green_list(0.999, 1e-9),
    marked.reweighted(0.5),
    marked.tournament(30),
    marked.tournament(256),
    marked.two_keys(0.1),
]


class Markov:
    """The bound that any sum of log likelihood ratios obeys."""

    def log_tail(self, totals, bounds):
        return np.minimum(-totals, 0)


def batch(rows, law=marked.GUMBEL, **scores):
    count, n = rows.shape
    positions = np.tile(np.arange(n), count)
    return Evidence(rows.ravel(), positions, n * np.arange(count + 1), law, **scores)


def chances(rng, shape):
    """Token probabilities as in a chat answer."""
    return np.exp(-rng.gamma(0.5, 1.8, shape)).clip(1e-6)


def log_ratios(pivots, q):
    return Score(np.log(0.03 + 0.97 * pivots ** (1 / q - 1) / q).ravel(), Markov())


def detected(outcome, alpha=1e-4):
    return np.mean(outcome.log_pvalue <= math.log(alpha))


def test_bins_hold_their_pivots():
    pivots = np.r_[0, 1, 0.5, 1 - np.geomspace(1e-12, 1, 500)]
    bins = bins_of(pivots)
    assert [bin_of(pivot) for pivot in pivots] == bins.tolist()
    assert np.all((EDGES[bins] <= 1 - pivots) & (1 - pivots <= EDGES[bins + 1]))


@pytest.mark.parametrize("law", LAWS, ids=lambda law: law.name)
def test_every_law_gives_a_density_and_is_null_for_a_certain_token(law):
    table = ratio_table(law, CHAT)
    assert table @ WIDTHS == pytest.approx(1, abs=1e-12)
    assert table.min() > 0
    assert law.cdf(EDGES, 1.0) == pytest.approx(EDGES, abs=1e-9)
    assert np.diff(law.cdf(EDGES, 0.01)).min() >= -1e-15


@pytest.mark.parametrize("law", LAWS, ids=lambda law: law.name)
@pytest.mark.parametrize(("n", "count"), [(20, 30_000), (1500, 2000)])
def test_holds_its_level_under_every_law(law, n, count):
    outcome = auto(batch(np.random.default_rng(n).random((count, n)), law))
    for alpha in (0.1, 0.01, 0.001):
        assert detected(outcome, alpha) <= alpha + 3.5 * math.sqrt(alpha / count)


@pytest.mark.parametrize(("n", "tilt"), [(20, 2.0), (200, 0.85)])
def test_far_tail_is_valid_and_at_most_three_times_conservative(n, tilt):
    rng, density = np.random.default_rng(0), np.minimum(ratio_table(marked.GUMBEL, CHAT, 0.6), 50)
    density = density**tilt / (density**tilt @ WIDTHS)
    bins = rng.choice(len(WIDTHS), (30_000, n), p=density * WIDTHS)
    pivots, weights = 1 - EDGES[bins] - WIDTHS[bins] / 2, 1 / density[bins].prod(axis=1)
    found = auto(batch(pivots)).log_pvalue
    for alpha in (1e-4, 1e-6):
        assert 1 / 3 < np.mean(weights * (found <= math.log(alpha))) / alpha < 1.1


def test_matches_ars_on_answers_and_finds_one_in_a_long_text():
    rng = np.random.default_rng(0)
    answers = rng.random((2000, 200)) ** chances(rng, (2000, 200))
    short = batch(answers[:, :50])
    assert 0.3 < detected(ars(short)) < detected(auto(short)) + 0.02
    long = rng.random((200, 5000))
    long[:, 3000:3200] = answers[:200]
    outcome = auto(batch(long))
    assert detected(outcome) > 0.85 > 0.3 > detected(ars(batch(long)))
    assert outcome.decided_by.count("scan") > 180


def test_names_the_part_that_decided():
    even = (np.arange(3000) * 0.618034) % 1
    sprinkled = np.where(np.arange(3000) % 200 == 0, 1 - 1e-7, even)
    assert stats.test(even[:200] ** 0.5).decided_by == "sum"
    assert stats.test(sprinkled).decided_by == "sparse sum"
    assert stats.test(np.r_[even, [0.999] * 10]).decided_by == "scan"


def test_a_ragged_batch_equals_its_documents():
    rng = np.random.default_rng(0)
    documents = [rng.random(n) ** 0.6 for n in (0, 1, 50, 0, 700, 0)]
    bounds = np.cumsum([0, *map(len, documents)])
    together = auto(Evidence(np.concatenate(documents), np.arange(bounds[-1]), bounds))
    alone = [auto(Evidence.of_pivots(pivots)).log_pvalue[0] for pivots in documents]
    assert together.log_pvalue.tolist() == alone
    assert alone[0] == 0 > alone[4]


def test_extreme_pivots_get_finite_answers():
    assert stats.test(np.zeros(50)).log10_pvalue == 0
    assert -math.inf < stats.test(np.ones(2000)).log10_pvalue < -3000


def test_a_schemes_own_sum_takes_the_place_of_the_first():
    rng = np.random.default_rng(0)
    scores = Score(rng.exponential(1.6, (500 * 40, 2)), TwoGammas(0.5))
    evidence = batch(rng.random((500, 40)), marked.two_keys(0.5), own_sum=scores)
    assert 0.5 < detected(ars(evidence)) < detected(auto(evidence)) + 0.02


def test_assisted_evidence_holds_the_level():
    rng = np.random.default_rng(0)
    pivots = rng.random((4000, 600))
    evidence = batch(pivots, assisted=log_ratios(pivots, chances(rng, pivots.shape) ** 0.05))
    assert detected(auto(evidence), 0.05) < 0.05


def test_a_good_assistant_gains_and_a_useless_one_costs_only_its_weight():
    rng = np.random.default_rng(0)
    q = chances(rng, (1000, 50))
    pivots = rng.random(q.shape) ** q
    plain = auto(batch(pivots))
    good = auto(batch(pivots, assisted=log_ratios(pivots, q)))
    useless = auto(batch(pivots, assisted=Score(np.zeros(q.size), Markov())))
    assert detected(good) > detected(plain) + 0.1
    cost = -math.log1p(-ASSISTED_WEIGHT)
    assert "assisted sum" in good.decided_by
    assert useless.log_pvalue == pytest.approx(np.minimum(plain.log_pvalue + cost, 0))
