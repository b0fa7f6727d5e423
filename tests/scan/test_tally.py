import numpy as np
import pytest
from scipy.stats import false_discovery_control, norm

from pivotmark.scan import tally as tallies
from pivotmark.scan.tally import Tally
from pivotmark.stats.discoveries import log10_qvalues
from pivotmark.stats.discoveries.prevalence import prevalence


def mixed(count):
    rng = np.random.default_rng(0)
    values = np.minimum(np.log10(rng.uniform(0, 1.2, count)), 0)
    values[::10] -= rng.exponential(10, len(values[::10]))
    return values


def test_qvalues_are_benjamini_hochbergs():
    values = np.append(mixed(3000), [-5.0] * 40)
    tally = Tally.of([*np.array_split(values, 7), np.array([np.nan])])
    assert 10 ** tally.log10_qvalues(values) == pytest.approx(false_discovery_control(10**values))
    assert np.isnan(tally.log10_qvalues(np.array([np.nan]))).all()


def test_past_its_size_a_tally_errs_a_little_on_the_safe_side():
    values = mixed(600_000)
    tally = Tally.of(np.array_split(values, 50))
    assert len(tally.values) <= tallies.MOST_VALUES
    assert tally.total == len(values)
    exact = log10_qvalues(values)
    excess = tally.log10_qvalues(values) - exact
    assert excess.min() > -1e-12
    assert excess[exact > -6].max() < 0.002


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9, 1])
@pytest.mark.parametrize("marked", [0, 50])
def test_the_prevalence_interval_covers_however_documents_depend(correlation, marked):
    rng, misses, estimates = np.random.default_rng(1), 0, []
    for _ in range(400):
        scores = correlation**0.5 * rng.normal() + (1 - correlation) ** 0.5 * rng.normal(size=950)
        tally = Tally.of([norm.logsf(scores) / np.log(10), np.full(marked, -12.0)])
        found, truth = prevalence(tally.values, tally.counts), marked / tally.total
        misses += not found.low <= truth <= found.high
        estimates.append(found.estimate)
        assert found.low >= truth - 1e-12  # clear marks are all counted
    assert misses <= 20
    assert np.median(estimates) == pytest.approx(truth, abs=0.003)


def test_a_family_that_is_flagged_by_luck_does_not_raise_the_low_end():
    found = prevalence(np.array([-15.0, -2.1]), np.array([100, 900]))
    assert (found.low, found.high) == (0.1, 1.0)


def test_the_high_end_allows_for_marks_that_do_not_show():
    rng = np.random.default_rng(2)
    scores = np.append(rng.normal(size=9000), rng.normal(2.6, 1, 1000))
    tally = Tally.of([norm.logsf(scores) / np.log(10)])
    found = prevalence(tally.values, tally.counts)
    assert found.estimate < 0.07
    assert 0.1 < found.high < 0.15
