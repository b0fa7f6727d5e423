import numpy as np
import pytest

from pivotmark import stats
from pivotmark.errors import PivotmarkError
from pivotmark.stats import marked

METHODS = ["auto", "aol", "seedbs"]
TRUTH = np.isin(np.arange(500) // 25, [4, 5, 6, 7, 13, 14, 15])


def overlap(segments):
    found = np.zeros(len(TRUTH), bool)
    for segment in segments:
        found[segment.start : segment.end] = True
    return (found & TRUTH).sum() / (found | TRUTH).sum()


@pytest.mark.parametrize(("method", "least"), [("auto", 0.95), ("aol", 0.7), ("seedbs", 0.75)])
def test_finds_two_passages(method, least):
    rng = np.random.default_rng(0)
    texts = rng.random((10, 500)) ** np.where(TRUTH, np.exp(-rng.exponential(3, (10, 500))), 1)
    found = [stats.passages(pivots, method) for pivots in texts]
    assert np.mean([overlap(segments) for segments in found]) > least
    assert stats.passages(texts[0], method) == found[0]


@pytest.mark.parametrize(("method", "count"), [("auto", 3000), ("aol", 100), ("seedbs", 100)])
def test_unmarked_pivots_show_a_passage_no_more_often_than_the_level(method, count):
    texts = np.random.default_rng(1).random((count, 200))
    alarms = np.mean([bool(stats.passages(pivots, method, alpha=0.05)) for pivots in texts])
    assert alarms <= 0.05 + 2 * np.sqrt(0.05 / count)


def test_another_schemes_law_helps_on_its_pivots():
    rng = np.random.default_rng(0)
    green, ties = rng.random((50, 500)) < np.where(TRUTH, 0.65, 0.25), rng.random((50, 500))
    texts = np.where(green, 1 - ties / 4, 3 * ties / 4)
    own, gumbel = (
        np.mean([overlap(stats.passages(pivots, marked=law)) for pivots in texts])
        for law in (marked.green_list(0.25, 2.0), marked.GUMBEL)
    )
    assert own > 0.85
    assert own > gumbel + 0.05


@pytest.mark.parametrize("method", METHODS)
def test_short_and_extreme_input_gets_an_answer(method):
    assert stats.passages([0.5], method) == []
    assert stats.passages(np.zeros(70), method) == []
    ((start, end, log10_pvalue, *_),) = stats.passages(np.ones(70), method)
    assert (start, end) == (0, 70)
    assert -np.inf < log10_pvalue < -100


@pytest.mark.parametrize(
    ("pivots", "options", "cause"),
    [
        ([], {}, "empty"),
        ([0.5, np.nan], {}, "NaN"),
        ([0.5], {"method": "seedb"}, "did you mean 'seedbs'"),
        ([0.5], {"alpha": 0}, "alpha"),
        (np.zeros(200_001), {"method": "aol"}, "at most 200,000"),
    ],
)
def test_bad_input_names_its_cause(pivots, options, cause):
    with pytest.raises(PivotmarkError, match=cause):
        stats.passages(pivots, **options)
