import json
import math
from pathlib import Path

import numpy as np
import pytest

from pivotmark.stats import marked
from pivotmark.stats.evidence import Evidence, Score
from pivotmark.stats.locating.answers import Passage
from pivotmark.stats.locating.hmm import STRENGTHS, Track, forward, posterior, strength_likelihoods
from pivotmark.stats.locating.locate import along, locate
from pivotmark.stats.locating.proportion import Histogram
from pivotmark.stats.testing.auto import auto

REFERENCE = json.loads((Path(__file__).parents[1] / "data/reference_values.json").read_text())


class Markov:
    def log_tail(self, totals, bounds):
        return np.minimum(-totals, 0)


def chances(rng, shape):
    return np.exp(-rng.gamma(0.5, 2.0, shape)).clip(1e-6)


def batch(rows, law=marked.GUMBEL, **scores):
    count, n = rows.shape
    positions = np.tile(np.arange(n), count)
    return Evidence(rows.ravel(), positions, n * np.arange(count + 1), law, **scores)


def located(evidence, width=0, breaks=None, level=0.01, **options):
    documents = np.flatnonzero(auto(evidence).log_pvalue <= math.log(1e-4))
    tokens = evidence.positions[evidence.bounds[1:] - 1] + 1
    return locate(evidence, documents, tokens, width, breaks, log_level=math.log(level), **options)


def edges(location):
    return [span[:2] for span in location.passages]


def mean_overlap(locations, truth):
    masks = np.zeros((len(locations), len(truth)), bool)
    for mask, location in zip(masks, locations, strict=True):
        for start, end in edges(location):
            mask[start:end] = True
    return np.mean((masks & truth).sum(axis=1) / (masks | truth).sum(axis=1))


@pytest.fixture(scope="module")
def spliced():
    """Pivots of 400 documents with two answers each, the answers' token chances, and the truth."""
    rng = np.random.default_rng(0)
    truth = np.isin(np.arange(1000) // 100, [2, 3, 6, 7])
    q = chances(rng, (400, 1000))
    return rng.random(q.shape) ** np.where(truth, q, 1), q, truth


def test_hmm_matches_the_reference_values():
    expected, switch = REFERENCE["hmm"], np.array([0.1])
    table = np.repeat(expected["g"], STRENGTHS).reshape(-1, STRENGTHS)
    rows, kinds = np.arange(10, dtype=np.uint8), np.zeros(10, np.uint8)
    unassisted = np.empty(0, np.float32)
    track = Track(table, np.zeros(STRENGTHS), rows, unassisted, kinds, kinds, switch, switch)
    prior, found = np.full(STRENGTHS, 1 / STRENGTHS), np.empty(10)
    odds = forward(track, prior, found)
    log_ratio = pytest.approx(expected["log_likelihood_ratio"], rel=expected["rtol"])
    assert np.log(found).sum() + math.log1p(odds) == log_ratio
    assert strength_likelihoods(track)[0, 0] == log_ratio
    posterior(track, prior, found)
    assert found == pytest.approx(expected["posterior"], rel=expected["rtol"])


def test_finds_spliced_answers_and_the_interval_covers_their_share(spliced):
    pivots, _, truth = spliced
    locations = located(batch(pivots))
    assert mean_overlap(locations, truth) > 0.85
    estimates, lows, highs = np.array([location.share for location in locations]).T
    assert np.abs(estimates - 0.4).mean() < 0.045
    assert np.mean((lows <= 0.4) & (highs >= 0.4)) > 0.9
    assert np.all((lows <= estimates) & (estimates <= highs))
    assert np.mean(highs - lows) < 0.35
    assert estimates[0] == sum(end - start for start, end in edges(locations[0])) / 1000


def test_breaks_and_an_assistant_each_sharpen_the_edges(spliced):
    pivots, q, truth = spliced
    plain = mean_overlap(located(batch(pivots)), truth)
    breaks = np.where(np.arange(pivots.size) % 100 == 0, 2, np.arange(pivots.size) % 20 == 0)
    assert mean_overlap(located(batch(pivots), 0, breaks.astype(np.uint8)), truth) > plain + 0.03
    score = Score(np.log(0.03 + 0.97 * pivots ** (1 / q - 1) / q).ravel(), Markov())
    assert mean_overlap(located(batch(pivots, assisted=score)), truth) > plain + 0.03


def test_a_useless_assistant_does_little_harm(spliced):
    pivots, _, truth = spliced
    useless = batch(pivots, assisted=Score(np.zeros(pivots.size), Markov()))
    plain = mean_overlap(located(batch(pivots)), truth)
    assert mean_overlap(located(useless), truth) > plain - 0.03


def test_unmarked_stretches_of_a_marked_document_hold_the_level():
    pivots = np.random.default_rng(0).random((1500, 1500))
    pivots[:, :40] = 0.99
    false = [
        any(s.start > 40 for s in found.passages) for found in located(batch(pivots), level=0.02)
    ]
    assert len(false) == 1500
    assert np.mean(false) <= 0.02


@pytest.mark.parametrize("length", [200, 2000])
def test_wholly_marked_text_has_a_share_near_one(length):
    rng = np.random.default_rng(0)
    locations = located(batch(rng.random((100, length)) ** chances(rng, (100, length))), 4)
    assert np.mean([location.share.estimate for location in locations]) > 0.99


def test_a_passage_starts_a_context_before_its_first_marked_pivot_and_spans_unscored_tokens():
    positions = np.r_[4:120, 160:400]
    pivots = np.where((positions >= 104) & (positions < 200), 0.9999, 0.2)
    (location,) = located(Evidence(pivots, positions, np.array([0, len(pivots)])), 4)
    assert edges(location) == [(100, 200)]
    assert location.share.estimate == 0.25


def test_only_the_chosen_documents_are_located_each_with_its_own_breaks():
    pivots = np.full((3, 300), 0.2)
    pivots[2, 100:200] = 0.999
    breaks = np.zeros(900, np.uint8)
    breaks[[95, 600 + 99]] = 2
    (location,) = located(batch(pivots), 0, breaks)
    assert edges(location) == [(99, 200)]
    assert located(batch(pivots[:2])) == []


def test_thin_evidence_gets_one_passage_with_the_documents_p_value():
    evidence = batch(((np.arange(4000) * 0.618034) % 1)[None] ** 0.88)
    (location,) = located(evidence, level=1e-30)
    assert location.passages == [Passage(0, 4000, auto(evidence).log_pvalue[0] / math.log(10))]


@pytest.mark.parametrize("law", [marked.GUMBEL, marked.tournament(256)], ids=lambda law: law.name)
def test_long_runs_of_extreme_pivots_do_not_overflow(law):
    pivots = np.repeat([0.0, 1.0, 0.0, 1.0], 50_000)
    (location,) = located(batch(pivots[None], law))
    assert edges(location) == [(50_000, 100_000), (150_000, 200_000)]
    assert all(-math.inf < span.log10_pvalue < -5e3 for span in location.passages)


def test_intact_is_a_lower_bound_alone_and_an_estimate_with_a_reference():
    rng = np.random.default_rng(0)
    evidence = batch(rng.random((200, 600)) ** np.where(rng.random((200, 600)) < 0.6, 0.2, 1))
    alone = [location.intact for location in located(evidence)]
    assert {intact.estimate for intact in alone} == {None}
    assert np.mean([0.3 < intact.low <= 0.6 for intact in alone]) > 0.95
    reference = Histogram(rng.random(20_000) ** 0.2, evidence.marked)
    helped = [found.intact for found in located(evidence, reference=reference)]
    assert np.mean([intact.estimate for intact in helped]) == pytest.approx(0.6, abs=0.02)
    assert np.mean([intact.low <= 0.6 <= intact.high for intact in helped]) > 0.88


def test_evidence_along_the_text_rises_only_in_the_passages(spliced):
    pivots, _, truth = spliced
    log_ratios = np.array([along(batch(pivots), document) for document in range(20)])
    assert log_ratios[:, truth].mean() > 0.1
    assert log_ratios[:, ~truth].mean() < -0.01
    assisted = batch(pivots, assisted=Score(-pivots.ravel(), Markov()))
    assert np.array_equal(along(assisted, 3), -pivots[3])
