"""The promises of the mark on meaning: its null law, and each draft's fair chance."""

import numpy as np
import pytest
from marking import word_key
from scipy import stats

from pivotmark.randomness.meaning import DIMENSIONS, MOST_PIVOTS, features, likeness
from pivotmark.schemes.meaning import pivots
from pivotmark.schemes.meaning.choice import fair_chances
from pivotmark.schemes.meaning.weighing import additions, sentence_vectors
from pivotmark.stats.testing.registry import resolve
from pivotmark.stats.testing.sums import ars

# One topic, with a repeat and several sentences that nearly repeat another.
BEES = (
    "Bees make honey. Bees make honey! Honey is made by bees. Bienen machen Honig. "
    "Bees make honey. The hive stores the honey for winter. Bees make sweet honey. "
    "A beekeeper takes some of it."
)


def directions(rng, count):
    """Unit vectors about one topic."""
    points = rng.normal(size=(count, DIMENSIONS)) + np.linspace(-2, 2, DIMENSIONS)
    return (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize(("most", "count"), [(MOST_PIVOTS, 7), (3, 3)])
def test_over_keys_the_pivots_are_independent_and_uniform(monkeypatch, most, count):
    monkeypatch.setattr(pivots, "MOST_PIVOTS", most)  # as in a long document, which shares pivots
    batch = word_key(0, "meaning").unit.encode([BEES])
    found = [word_key(number, "meaning").scheme.evidence(batch) for number in range(800)]
    uniforms = np.array([evidence.pivots for evidence in found])
    assert uniforms.shape == (800, count)
    assert min(stats.kstest(column, "uniform").pvalue for column in uniforms.T) > 1e-3
    assert abs(np.corrcoef(uniforms.T) - np.eye(count)).max() < 0.13
    own = [ars(evidence).statistic[0] for evidence in found]
    assert stats.kstest(own, "norm").pvalue > 1e-3
    assert np.std(own) == pytest.approx(1, abs=0.08)
    default = np.exp([resolve("auto")(evidence).log_pvalue[0] for evidence in found])
    assert 0.025 < np.mean(default <= 0.05) < 0.075


def test_each_draft_keeps_its_chance_though_some_are_alike():
    rng = np.random.default_rng(0)
    vectors = np.array([[1, 0, 0], [1, 0, 0], [1, 0, 0], [0.9, 0.2, 0], [0, 3, 0], [0, 0, 1.0]])
    fields = rng.normal(size=(1000, 3))
    chances = np.array([fair_chances(vectors, field, rng) for field in fields])
    scores = fields @ vectors.T
    assert np.mean(scores.argmax(1) == 4) > 0.35  # what keeping the highest would do
    assert chances.mean(0) == pytest.approx(1 / 6, abs=0.035)
    assert (chances * scores).sum(1).mean() > 0.6 * scores.max(1).mean()


def test_drafts_that_mean_the_same_are_drawn_evenly():
    assert (
        fair_chances(np.ones((4, 3)), np.ones(3), np.random.default_rng(0)).tolist() == [0.25] * 4
    )


def test_the_features_give_the_cubed_cosine():
    points = directions(np.random.default_rng(0), 40)
    assert abs(features(points) @ features(points).T - likeness(points, points)).mean() < 0.05


def test_a_draft_is_scored_by_what_it_adds_for_the_verifier():
    before, *drafts = np.split(directions(np.random.default_rng(0), 30), [20, 24, 24])
    for draft, added in zip(drafts, additions(before, drafts), strict=True):
        wanted = sentence_vectors([before, draft]).sum(0) - sentence_vectors([before])[0]
        assert added == pytest.approx(wanted, abs=1e-5)
