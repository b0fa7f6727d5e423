import itertools
import math

import numpy as np
import pytest

from pivotmark.stats import marked
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.ratios import WIDTHS, bins_of
from pivotmark.stats.testing.stretch import (
    _STEPS_PER_NAT,
    _STRENGTHS,
    _tables,
    plain_stretch,
    ratio_stretch,
)

LAWS = [marked.GUMBEL, marked.green_list(0.25, 2.0), marked.tournament(30)]


def exact_tail(steps, n, barrier):
    """P(the CUSUM reaches `barrier` within n tokens), from the chain's whole matrix."""
    moves = np.zeros((barrier + 1, barrier + 1))
    for level in range(barrier):
        np.add.at(moves[level], np.clip(level + steps, 0, barrier), WIDTHS)
    moves[barrier, barrier] = 1
    return np.linalg.matrix_power(moves, n)[0, barrier]


@pytest.mark.parametrize("law", LAWS, ids=lambda law: law.name)
def test_the_bound_is_valid_at_every_length_and_tight_for_long_texts(law):
    steps, log_tails, visits = _tables(law)
    for k, (*_, weight) in enumerate(_STRENGTHS):
        assert np.exp(steps[:, k] / _STEPS_PER_NAT) @ WIDTHS <= 1
        for barrier, n in itertools.product((20, 100, 300), (1, 20, 200, 20_000)):
            bound = weight * (visits[k] @ [1, n]) * math.exp(log_tails[k, barrier])
            assert exact_tail(steps[:, k], n, barrier) <= bound * (1 + 1e-9)
        assert exact_tail(steps[:, k], 20_000, 300) > bound / 2


def test_scan_is_the_best_stretch_by_plain_search():
    pivots = np.random.default_rng(0).random(120)
    pivots[40:70] **= 0.2
    steps, log_tails, visits = _tables(marked.GUMBEL)
    sums = np.cumsum(np.pad(steps[bins_of(pivots)], ((1, 0), (0, 0))), axis=0)
    peaks = np.max([sums[end] - sums[start] for end in range(121) for start in range(end)], axis=0)
    expected = log_tails[np.arange(3), peaks] + np.log(visits @ [1, 120])
    found = plain_stretch(Evidence.of_pivots(pivots), np.array([[0, 120, 120], [0, 0, 120]]))
    assert found == pytest.approx([expected.min(), 0])


def test_assisted_scan_sums_over_starts():
    logs = np.random.default_rng(0).normal(0.3, 1, 40)
    peak = max(sum(math.exp(logs[s:end].sum()) for s in range(end)) for end in range(1, 41))
    assert ratio_stretch(logs, np.array([[0, 40, 90]]))[0] == pytest.approx(math.log(90 / peak))
