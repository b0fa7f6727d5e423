import json
from pathlib import Path

import numpy as np
import pytest

from pivotmark import stats
from pivotmark.errors import PivotmarkError

REFERENCE = json.loads((Path(__file__).parents[1] / "data/reference_values.json").read_text())
EXPECTED = REFERENCE["proportion"]
ARRAYS = REFERENCE["fixed_arrays"]["arrays"]
PIVOTS = ARRAYS["null_like"]["y"] + ARRAYS["watermarked"]["y"]


class Mixture:
    """The mixture of Beta(a, 1) laws."""

    def __init__(self, weights, powers):
        self.weights, self.powers = np.array(weights), np.array(powers)

    def cdf(self, y):
        return y[:, None] ** self.powers @ self.weights

    def pdf(self, y):
        return y[:, None] ** (self.powers - 1) @ (self.weights * self.powers)

    def sample(self, rng, shape):
        return rng.random(shape) ** (1 / rng.choice(self.powers, shape, p=self.weights))


KNOWN = Mixture([0.5, 0.3, 0.2], [2, 1 / 0.3, 5])


def close(value):
    return pytest.approx(value, rel=EXPECTED["rtol"])


@pytest.mark.parametrize("row", EXPECTED["threshold"])
@pytest.mark.parametrize("method", ["initial", "refined"])
def test_threshold_estimators_match_the_reference_values(method, row):
    assert stats.share(PIVOTS, method, KNOWN, delta=row["delta"]).estimate == close(row[method])


def test_optimal_matches_the_reference_values():
    expected = [EXPECTED["optimal"], *EXPECTED["likelihood_ratio_interval_95"]]
    assert stats.share(PIVOTS, "optimal", KNOWN) == close(expected)
    default_g = Mixture([0.3] + [0.1] * 7, 2 ** np.arange(8))
    assert stats.share(PIVOTS, "optimal", default_g).estimate == close(
        EXPECTED["mle_with_default_g"]
    )


def test_a_sample_of_any_shape_stands_in_for_the_law():
    sample = KNOWN.sample(np.random.default_rng(0), (400, 500))
    assert stats.share(PIVOTS, reference=sample).estimate == pytest.approx(0.7014, abs=0.01)


@pytest.mark.parametrize("method", ["initial", "refined", "optimal"])
def test_intervals_cover_the_truth(method):
    rng, shape = np.random.default_rng(0), (300, 500)
    texts = np.where(rng.random(shape) < 0.4, KNOWN.sample(rng, shape), rng.random(shape))
    estimates, lows, highs = np.array([stats.share(y, method, KNOWN) for y in texts]).T
    assert np.mean((lows <= 0.4) & (highs >= 0.4)) > 0.92
    assert estimates.mean() == pytest.approx(0.4, abs=0.03)
    assert lows.mean() > 0.1


def test_the_default_needs_no_reference():
    pivots = np.random.default_rng(0).random(1000)
    assert stats.share(pivots) == (0, 0, 1)
    pivots[300:600] **= 0.1
    estimate, low, high = stats.share(pivots)
    assert low <= 0.3 <= high
    assert estimate == pytest.approx(0.3, abs=0.01)


def test_estimates_stop_at_the_ends():
    assert stats.share(np.zeros(50), "optimal", KNOWN)[:2] == (0, 0)
    assert stats.share(np.ones(50), "optimal", KNOWN)[::2] == (1, 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "optimum"}, "did you mean 'optimal'"),
        ({"method": "refined"}, "needs reference"),
        ({"delta": 1}, "delta"),
        ({"reference": [0.9] * 5}, "at least 100"),
        ({"reference": [2.0] * 200}, "reference: pivots must lie"),
        ({"reference": (np.arange(500) * 0.618034) % 1}, "shows no mark"),
        ({"method": "refined", "reference": Mixture([1], [1])}, "no mark below"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(PivotmarkError, match=cause):
        stats.share(PIVOTS, **options)
