"""The assisted score on made-up opinions: always valid, and stronger when they are good."""

from dataclasses import replace

import numpy as np
import pytest
from marking import SMOLLM, numbered_key
from scipy import stats

from pivotmark import Key, Sampler
from pivotmark.assist.on_tokens import OnTokens
from pivotmark.assist.opinions import CANDIDATES, Opinion
from pivotmark.assist.races import is_lost
from pivotmark.assist.weighing import Window, assisted_score
from pivotmark.assist.weights import SHIPPED, Weights
from pivotmark.stats.laws.unlike_scores import UnlikeScores, either, grid_chances, grid_points
from pivotmark.stats.testing.registry import resolve
from pivotmark.stats.testing.sums import sum_test
from pivotmark.units.batch import TokenBatch

WEIGHTS = Weights.load(SHIPPED["token"])
ENGINES = {
    "vllm": lambda n: {"key": n},
    "vllm dual": lambda n: {"key": n, "algorithm": "dual_key_gumbel"},
    "sglang dual": lambda n: {"key": f"{n:x}", "key_b": f"{n + 10**6:x}"},
    "textseal": lambda n: {"secret_key": (n + 1) * 7**15, "ngram": 1},
    "textseal dual": lambda n: {
        "secret_key": (n + 1) * 7**15,
        "ngram": 3,
        "watermark_type": "textseal",
    },
}
KINDS = ["gumbel", "greenlist", "synthid", *ENGINES]
OTHER_SCHEMES = ["inverse", "binary", "reweight", "dipmark", "coupling", "permute-flip"]


def key_of(kind, number):
    if kind in ENGINES:
        return Key.from_engine(kind.split()[0], ENGINES[kind](number), tokenizer=SMOLLM)
    return numbered_key(number, kind)


def written(key, length, seed):
    """An opinion of text from peaked distributions, which it knows only roughly."""
    rng, sampler, ids = np.random.default_rng(seed), Sampler(key), []
    logits, state = rng.gumbel(0, 2, (length, 150)), sampler.new_state(seed, free_bits=0)
    for row in logits:
        ids.append(int(sampler.sample(row / 0.7, ids, state)))
    believed = logits + rng.normal(0, 0.5, logits.shape)
    believed -= np.logaddexp.reduce(believed, 1, keepdims=True)
    own = believed[np.arange(length), ids]
    believed[np.arange(length), ids] = -np.inf
    rivals = np.argsort(-believed)[:, :CANDIDATES]
    rival_log_probs = np.take_along_axis(believed, rivals, 1)
    return Opinion(
        np.array(ids, np.uint32), own, rivals.astype(np.uint32), rival_log_probs, 0, False
    )


def races_of(opinion):
    view = OnTokens(opinion.tokens, None)
    return None if is_lost(opinion) else view.races(opinion, 0, len(opinion.tokens))


def scored(key, opinion, races=None):
    batch = TokenBatch.of([opinion.tokens])
    evidence = key.scheme.evidence(batch)
    read = [(Window(0, 0, len(opinion.tokens)), races or races_of(opinion))]
    return evidence, assisted_score(WEIGHTS, read, evidence, key.scheme, batch)


@pytest.mark.parametrize("kind", [*KINDS, *OTHER_SCHEMES, "watermax"])
def test_pvalues_over_wrong_keys_are_valid_and_not_wasteful(kind):
    opinion = written(numbered_key(-1), 80, seed=0)
    races = races_of(opinion)
    outcomes = [
        sum_test(s, e.bounds)
        for e, s in (scored(key_of(kind, n), opinion, races) for n in range(250))
    ]
    found = np.exp([outcome.log_pvalue[0] for outcome in outcomes])
    assert stats.kstest(found, "uniform", alternative="greater").pvalue > 1e-3
    assert 0.1 < (found <= 0.2).mean() < 0.27
    assert found.min() > 1e-4


@pytest.mark.parametrize("kind", KINDS + OTHER_SCHEMES)
def test_a_fair_opinion_strengthens_the_evidence(kind):
    assisted = plain = 0.0
    for number in range(4):
        key = key_of(kind, number)
        evidence, score = scored(key, written(key, 80, number))
        assisted += sum_test(score, evidence.bounds).log_pvalue[0]
        plain += resolve("auto")(evidence).log_pvalue[0]
    assert assisted < 1.1 * plain < 0


def test_a_lost_assistant_costs_little():
    key = numbered_key(0)
    opinion = written(key, 80, 0)
    evidence, score = scored(key, replace(opinion, log_probs=opinion.log_probs - 20))
    plain = resolve("auto")(evidence).log_pvalue[0]
    assert sum_test(score, evidence.bounds).log_pvalue[0] == pytest.approx(plain, abs=0.6)


def unlike_tokens(count, seed):
    """Per token, the grid points of 200 equally likely likelihood ratios."""
    rng = np.random.default_rng(seed)
    spreads = rng.choice([0.02, 0.3, 1.5], (count, 1), p=[0.6, 0.25, 0.15])
    points = grid_points(
        0.06 + 0.94 * np.exp(spreads * rng.normal(size=(count, 200)) - spreads**2 / 2)
    )
    return points, grid_chances(points, np.full(200, 1 / 200))


@pytest.mark.parametrize(
    ("count", "tilt"), [(16, 1), (16, 2.5), (50, 1), (50, 2), (300, 0.5), (300, 1)]
)
def test_the_tail_holds_far_out_by_importance_sampling(count, tilt):
    (points, chances), rng = unlike_tokens(count, count), np.random.default_rng(0)
    values = np.column_stack([UnlikeScores().add(0, column, chances) for column in points.T])
    assert np.exp(values).mean(axis=1) == pytest.approx(1)
    tilted = np.exp(tilt * values)
    totals = sum(
        rng.choice(row, 20_000, p=w / w.sum()) for row, w in zip(values, tilted, strict=True)
    )
    observed = np.median(totals)
    truth = np.mean((totals >= observed) * np.exp(np.log(tilted.mean(1)).sum() - tilt * totals))
    (law := UnlikeScores()).add(0, points[:, 0], chances)
    assert 0.5 < truth / np.exp(law.log_tail(np.array([observed]), None)[0]) < 1


def test_two_keys_law_is_that_of_their_mixed_ratios():
    points, chances = unlike_tokens(1, 5)
    a, b = (each.ravel() for each in np.meshgrid(points[0], points[0]))
    found, law = either(a, b, chances, 0.25)
    assert np.bincount(found, minlength=law.shape[1]) / len(found) == pytest.approx(law[0])
