from itertools import product

import numpy as np
import pytest

from pivotmark.stats import forgery
from pivotmark.stats.forgery import log_seam_odds, tied_to


def marked(rng, count):
    return rng.random(count) ** rng.choice([1, 0.5, 0.1], count)


def test_evidence_that_ignores_commonness_is_seldom_tied_to_it():
    rng, bounds = np.random.default_rng(0), np.arange(0, 600_001, 150)
    scores = tied_to(rng.standard_normal(600_000), marked(rng, 600_000), bounds)
    assert scores.mean() == pytest.approx(-0.05 * 150**0.5, abs=0.05)
    assert scores.std() == pytest.approx(1, abs=0.05)


def test_evidence_in_common_steps_is_tied_but_not_in_common_paragraphs():
    rng, bounds = np.random.default_rng(0), np.array([0, 2400])

    def score(common):
        pivots = np.where(common, marked(rng, 2400), rng.random(2400))
        return tied_to(common + 0.1 * rng.standard_normal(2400), pivots, bounds)[0]

    assert score(rng.random(2400) < 0.5) > 8
    assert score(np.arange(2400) < 1200) < 0


def test_a_stretch_without_variety_or_steps_scores_nothing():
    pivots, bounds = np.random.default_rng(0).random(50), np.array([0, 0, 1, 50])
    assert tied_to(np.full(50, -3.3), pivots, bounds).tolist() == [0, 0, 0]


def seam_odds(rng, lost):
    count, length = lost.shape
    pivots = np.where(lost.ravel(), rng.random(lost.size), marked(rng, lost.size))
    steps = np.arange(lost.size)
    return log_seam_odds(pivots, steps, np.full(lost.size, 3), np.arange(count + 1) * length, 100)


def test_even_seams_show_and_as_many_uneven_ones_do_not():
    rng, places = np.random.default_rng(0), np.arange(900)
    even = (places + rng.integers(10, size=(100, 1))) % 10 < 3
    seams = rng.random((1000, 900)) < 0.1
    uneven = seams | np.roll(seams, 1, 1) | np.roll(seams, 2, 1)
    assert (seam_odds(rng, even) > np.log(20)).mean() > 0.9
    assert (seam_odds(rng, uneven) > np.log(20)).mean() < 0.005
    assert (seam_odds(rng, np.tile(places > 450, (200, 1))) < np.log(20)).all()


def test_the_recursion_sums_over_every_way_to_lay_seams():
    ratios, period, slip = np.random.default_rng(0).random(22) + 0.5, 6, forgery._SLIP
    chances, total = {period - 1: slip, period: 1 - 2 * slip, period + 1: slip}, 0
    for last, gaps in product(range(-period - 1, 0), product(chances, repeat=6)):
        seams = last + np.cumsum(gaps)
        if seams[0] >= 0:
            weight = np.prod([chances[gap] for gap in gaps]) / period
            total += weight * ratios[seams[seams < len(ratios)]].prod()
    found = forgery._log_mean_product(ratios, period, np.empty(300))
    assert found == pytest.approx(np.log(total), abs=1e-6)
