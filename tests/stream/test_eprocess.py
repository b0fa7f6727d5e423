import math

import numpy as np
import pytest

from pivotmark.randomness.repeats import RepeatFilter
from pivotmark.stats.marked import GUMBEL, green_list
from pivotmark.stats.ratios import bins_of
from pivotmark.stats.testing import eprocess
from pivotmark.stats.testing.eprocess import EProcess


def marked_pivots(rng, count):
    return rng.random(count) ** rng.choice([1, 0.7, 0.3, 0.05], count)


def plain_log_pvalues(pivots):
    """Every start and strength written out, in logs."""
    sums = np.log(eprocess._ratio_tables(GUMBEL))[bins_of(pivots)].cumsum(axis=0)
    before = np.vstack([np.zeros(sums.shape[1]), sums[:-1]])
    waiting = eprocess._LATE / (1 + np.log1p(np.arange(1, len(pivots) + 1) / eprocess._SOON))
    starts = np.log(np.outer(-np.diff(waiting, prepend=1), eprocess._WEIGHTS))
    started = np.logaddexp.reduce(sums + np.logaddexp.accumulate(starts - before), axis=1)
    return -np.maximum.accumulate(np.logaddexp(started, np.log(waiting)).clip(0))


def test_it_equals_the_plain_mixture_beyond_the_range_of_floats():
    rng = np.random.default_rng(0)
    pivots = np.concatenate([rng.random(300), marked_pivots(rng, 4000)])
    expected = plain_log_pvalues(pivots)
    assert expected[-1] < -800
    assert EProcess(GUMBEL).update(pivots) == pytest.approx(expected, abs=1e-6)
    assert eprocess._WEIGHTS.sum() == pytest.approx(1)


def test_a_long_unmarked_stretch_after_an_alarm_changes_nothing():
    rng, process = np.random.default_rng(1), EProcess(GUMBEL)
    process.update(np.concatenate([marked_pivots(rng, 1000), rng.random(500)]))
    reached = process.log_pvalue
    assert (process.update(rng.random(300_000)) == reached).all()


@pytest.mark.parametrize("marked", [GUMBEL, green_list(0.25, 2.0)], ids=lambda law: law.name)
def test_unmarked_streams_ever_alarm_no_more_often_than_the_level(marked):
    rng = np.random.default_rng(2)
    least = np.array([EProcess(marked).update(rng.random(2000))[-1] for _ in range(4000)])
    for level in (0.1, 0.01):
        assert level / 10 < np.mean(least <= math.log(level)) <= level


def test_the_delay_grows_with_the_logarithm_of_the_wait():
    rng = np.random.default_rng(3)

    def median_delay(wait):
        delays = []
        for _ in range(60):
            process = EProcess(GUMBEL)
            process.update(rng.random(wait))
            delays.append(np.argmax(process.update(marked_pivots(rng, 1000)) <= math.log(1e-4)))
        return np.median(delays)

    assert 0 < median_delay(0) < median_delay(100_000) < 2 * median_delay(100)


def test_the_filter_skips_few_new_identities_at_its_capacity():
    unseen = RepeatFilter(1 << 16)
    unseen(np.arange(unseen.capacity - 4000))
    assert unseen(np.arange(unseen.capacity - 4000, unseen.capacity)).mean() > 0.99


def test_an_overfull_filter_forgets_nothing():
    unseen, identities = RepeatFilter(64), np.arange(10_000)
    assert unseen(identities[[0, 0, 1]]).tolist() == [True, False, True]
    unseen(identities)
    assert not unseen(identities).any()
