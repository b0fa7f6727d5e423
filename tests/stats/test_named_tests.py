"""What holds for every test, through the public calls."""

import math
import subprocess
import sys

import numpy as np
import pytest

from pivotmark import stats
from pivotmark.errors import PivotmarkError
from pivotmark.stats.evidence import Evidence, Score
from pivotmark.stats.laws import Binomial, Gamma, TwoGammas
from pivotmark.stats.testing.registry import PIVOT_TESTS, resolve

VARIANTS = ["trgof:s=-1", "trgof:s=0", "trgof:s=0.6,c=0", "trgof:s=1,c=0", "chi2:cells=3"]
every_test = pytest.mark.parametrize("spec", [*PIVOT_TESTS, *VARIANTS])


def batch(pivots, lengths, **scores):
    positions = np.concatenate([np.arange(length) for length in lengths])
    return Evidence(pivots, positions, np.cumsum([0, *lengths]), **scores)


@every_test
def test_null_pvalues_hold_their_level(spec):
    documents = 400 if spec.startswith(("optimal", "neg_d")) else 4000
    pivots = np.random.default_rng(1).random(30 * documents)
    pvalues = np.exp(resolve(spec)(batch(pivots, [30] * documents)).log_pvalue)
    for level in 0.3, 0.05, 0.005:
        noise = 3.5 * math.sqrt(level / documents)
        assert 0.3 * level - noise < np.mean(pvalues <= level) < level + noise


@every_test
def test_a_batch_equals_its_documents_and_an_empty_one_scores_nothing(spec):
    lengths = [0, 1, 2, 40, 0, 0, 600, 0]
    evidence = batch(np.random.default_rng(2).random(sum(lengths)) ** 0.7, lengths)
    outcome = resolve(spec)(evidence)
    for d, pivots in enumerate(np.split(evidence.pivots, evidence.bounds[1:-1])):
        expected = stats.test(pivots, spec).log10_pvalue if len(pivots) else 0
        assert outcome.log_pvalue[d] / math.log(10) == pytest.approx(expected)
    nothing = Evidence(np.zeros(0), np.zeros(0, np.int64), np.zeros(1, np.int64))
    assert resolve(spec)(nothing).log_pvalue.shape == (0,)


@every_test
@pytest.mark.filterwarnings("error")
def test_extreme_pivots_get_an_answer(spec):
    for n in 1, 2, 3, 20, 700:
        for pattern in [0], [1], [0, 1], [0.5], [1 - 1 / n], [1e-300, 0.3, 1]:
            found = stats.test(np.resize(pattern, n), spec)
            assert math.isfinite(found.statistic)
            assert -math.inf < found.log10_pvalue <= 0, (n, pattern)


@every_test
def test_logs_keep_falling_far_out(spec):
    quantiles = (np.arange(100_000) + 0.5) / 100_000
    found = [stats.test(quantiles ** (1 / a), spec).log10_pvalue for a in (1.05, 1.1, 1.5, 100)]
    assert np.all(np.diff(found) < 0)
    assert -math.inf < found[-1] < (-300 if spec == "trgof:s=-1" else -3000)


def test_result_names_the_test_and_takes_any_array_like():
    found = stats.test([0.99, 0.7, 1, 0], "trgof:s=1")
    assert (found.test, found.decided_by) == ("trgof:s=1", "trgof:s=1")
    for pivots in (0.99, 0.7, 1, 0), np.array([0.99, 5, 0.7, 5, 1, 5, 0])[::2]:
        assert stats.test(pivots, "trgof", s=1).log10_pvalue == found.log10_pvalue
    assert stats.test([0.99] * 30).test == "auto"
    assert stats.test([0.99] * 30).decided_by != "auto"


@pytest.mark.parametrize(
    ("pivots", "cause"),
    [
        ([], "empty"),
        ([0.5, math.nan], "index 1 is NaN"),
        ([0.5, 0.5, 1.01], "index 2 is 1.01"),
        ([-0.1], "index 0"),
        ([math.inf], "inf"),
        ([[0.1, 0.2]], "one-dimensional"),
        (0.5, "one-dimensional"),
        ([[0.1], 0.2], "flat list"),
        (["high"], "numbers"),
        ([0.5j], "numbers"),
        (None, "numbers"),
    ],
)
def test_bad_pivots_are_named(pivots, cause):
    with pytest.raises(PivotmarkError, match=cause):
        stats.test(pivots, "ars")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("trgoff", "did you mean 'trgof'"),
        ("trgof:s=3", "from -1 to 2"),
        ("trgof:s=nan", "from -1 to 2"),
        ("trgof:s=one", "not 'one'"),
        ("trgof:s", "name=value"),
        ("trgof:z=1", "choose from: s, c"),
        ("trgof:s=1,s=2", "twice"),
        ("ars:s=1", "no parameters"),
        ("chi2:cells=2.5", "whole number"),
    ],
)
def test_bad_names_and_parameters_fail_before_any_data(spec, cause):
    with pytest.raises(PivotmarkError, match=cause):
        resolve(spec)


def test_a_schemes_own_scores_are_run():
    hits = Score(np.ones(3), Binomial(1, 0.25))
    pairs = Score(np.array([[1.0, 5.0]] * 3), TwoGammas(0.5))
    evidence = batch(np.full(3, 0.5), [0, 3], own_count=hits, own_sum=pairs)
    assert resolve("count")(evidence).log_pvalue == pytest.approx([0, 3 * math.log(0.25)])
    outcome = resolve("ars")(evidence)
    assert outcome.statistic.tolist() == [0, 9]
    assert outcome.log_pvalue == pytest.approx(Gamma(2).log_tail(np.r_[0, 18.0], evidence.bounds))
    with pytest.raises(PivotmarkError, match=r"assisting model.*use: auto, ars, .*count$"):
        resolve("assisted")(evidence)


def test_imports_stay_light():
    program = """
import sys
import pivotmark.stats.evidence
assert "numba" not in sys.modules
from pivotmark.stats.testing.registry import PIVOT_TESTS
for name in PIVOT_TESTS:
    pivotmark.stats.test([0.3, 0.9] * 9, name)
assert not {"scipy.stats", "scipy.special", "scipy.optimize"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
