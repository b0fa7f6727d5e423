"""What every scheme must do. A new built-in scheme joins by itself."""

import itertools
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from every_scheme import CASES, STEPWISE, always, draft_of, key_of, marked_run, pinned, sample
from marking import SMOLLM
from scipy import stats

from pivotmark import Document, Key, PivotmarkError, Sampler, Verifier
from pivotmark.report.page import render_report
from pivotmark.stats.ratios import EDGES
from pivotmark.stats.testing.registry import PIVOT_TESTS, resolve
from pivotmark.stats.testing.sums import supplied_scores
from pivotmark.units.batch import TokenBatch

DATA = Path(__file__).parents[1] / "data"
REFERENCE = json.loads((DATA / "reference_values.json").read_text())["samplers"]
UNBIASED = [case for case in STEPWISE if key_of(case, "alphabet:AB").scheme.unbiased]

every = pytest.mark.parametrize("case", CASES)


def counts_over_contexts(case, probabilities, draws=4000):
    scheme, rng = key_of(case, "alphabet:dna", context_width=1).scheme, np.random.default_rng(0)
    tokens = [sample(scheme, probabilities, [context], rng) for context in range(draws)]
    return np.bincount(tokens, minlength=len(probabilities))


def fit(counts, probabilities):
    possible = np.array(probabilities) > 0
    assert not counts[~possible].any()
    expected = np.array(probabilities)[possible] * counts.sum()
    return stats.chisquare(counts[possible], expected).pvalue


@every
def test_golden_vectors(case):
    golden = json.loads((DATA / "native" / f"{case}.json").read_text())
    scheme = Key.new(SMOLLM, golden["scheme"], settings=golden["settings"]).scheme
    batch = TokenBatch.of([golden["ids"]])
    assert scheme.evidence(batch).positions.tolist() == golden["positions"]
    name, values = pinned(scheme, batch)
    assert values == pytest.approx(np.array(golden[name]), abs=1e-12)
    if case in STEPWISE:
        steps, free = golden["sampling"], always(golden["sampling"]["free_uniform"])
        tokens = [sample(scheme, steps["probabilities"], c, free) for c in steps["contexts"]]
        assert tokens == steps["tokens"]


@every
@pytest.mark.parametrize(("tokenizer", "size"), [("alphabet:AB", 2), (SMOLLM, 49152)])
def test_unmarked_pivots_are_independent_uniforms(case, tokenizer, size):
    scheme = key_of(case, tokenizer, context_width=32).scheme
    ids = np.random.default_rng(1).integers(size, size=100_000)
    pivots = scheme.evidence(TokenBatch.of([ids])).pivots
    assert pivots.min() > 0
    assert pivots.max() < 1
    assert stats.kstest(pivots, "uniform").pvalue > 1e-4
    assert stats.binomtest(int((pivots > 0.999).sum()), len(pivots), 0.001).pvalue > 1e-4
    assert stats.pearsonr(pivots[1:], pivots[:-1]).pvalue > 1e-4


@every
def test_repetitive_text_holds_the_level_over_keys(case):
    """A refrain whose contexts return with other tokens after them; scoring repeats would fail."""
    refrain = [token for line in range(30) for token in (*range(10, 30), 40 + line % 7)]
    batch, rng = TokenBatch.of([refrain]), np.random.default_rng(2)
    pvalues = {}
    for _ in range(300):
        evidence = key_of(case, "alphabet:protein", rng.bytes(16).hex()).scheme.evidence(batch)
        for test in {"ars", "auto", *supplied_scores(evidence)}:
            pvalues.setdefault(test, []).append(np.exp(resolve(test)(evidence).log_pvalue[0]))
    assert stats.kstest(pvalues["ars"], "uniform").pvalue > 1e-4
    for own in pvalues.values():
        assert stats.kstest(own, "uniform", alternative="greater").pvalue > 1e-4


@pytest.mark.parametrize("case", UNBIASED)
@pytest.mark.parametrize("probabilities", [[0.8, 0.2], [0.5, 0.25, 0, 0.15, 0.1]], ids=len)
def test_an_unbiased_scheme_samples_the_models_distribution(case, probabilities):
    assert fit(counts_over_contexts(case, probabilities), probabilities) > 1e-4


def test_biased_schemes_fail_that_same_check():
    assert set(STEPWISE) - set(UNBIASED) == {"greenlist", "permute-flip"}
    assert fit(counts_over_contexts("greenlist", [0.9, 0.1]), [0.9, 0.1]) < 1e-4
    counts = counts_over_contexts("permute-flip", REFERENCE["P"])
    assert fit(counts, REFERENCE["P"]) < 1e-4
    assert fit(counts, REFERENCE["permute_and_flip"]["marginal_law"]) > 1e-4


@pytest.mark.parametrize("case", STEPWISE)
def test_the_only_possible_token_is_drawn(case):
    sampler, logits = Sampler(key_of(case, SMOLLM)), np.full((50, 70_000), -np.inf, np.float32)
    logits[:, 69_999] = 3  # a padded row, beyond the tokenizer's ids
    assert sampler.sample(logits, np.arange(200).reshape(50, 4)).tolist() == [69_999] * 50


@every
def test_the_marked_law_is_a_distribution_that_favours_small_p(case):
    cdf = key_of(case, SMOLLM).scheme.marked.cdf
    for q in (1e-5, 0.3, 0.99):
        assert np.diff(cdf(EDGES, q)).min() > -1e-12
        assert cdf(np.array([0.0, 1.0]), q) == pytest.approx([0, 1])
    assert cdf(np.array([0.1]), 0.3) > 0.1


@every
def test_a_passage_gets_every_test_a_share_and_a_report(case, tmp_path):
    key_of(case, SMOLLM).save(tmp_path / "key.json")
    key = pickle.loads(pickle.dumps(Key.load(tmp_path / "key.json")))
    marked, plain = marked_run(key, 1000), np.random.default_rng(3).integers(200, size=(2, 1000))
    evidence = key.scheme.evidence(TokenBatch.of([marked, plain[0]]))
    for test in itertools.chain(PIVOT_TESTS, supplied_scores(evidence)):
        in_marked, in_plain = resolve(test)(evidence).log_pvalue / np.log(10)
        assert in_marked < -3, test
        assert in_plain > -4, test

    verifier, document = Verifier(key), Document(ids=[*plain[0], *marked, *plain[1]], id="mixed")
    result = verifier.check(document)
    assert result.detected
    assert result.share.estimate == pytest.approx(1 / 3, abs=0.08)
    assert result.passages[0].start == pytest.approx(1000, abs=150)
    assert result.passages[-1].end == pytest.approx(2000, abs=150)
    assert "mixed" in render_report(verifier, [(document, result)])
    assert not Verifier(key_of(case, SMOLLM, "f" * 32)).check(document).detected


@pytest.mark.parametrize(
    ("case", "settings", "message"),
    [
        ("dipmark", {"alpha": 0.6}, "'alpha' must be a number from 0.01 to 0.5"),
        ("binary", {"bits": 0}, "'bits' must be an integer from 1 to 24"),
        ("coupling", {"ratio": 1}, "'ratio' must be a number from 0.001 to 0.999"),
        ("watermax", {"drafts": 1}, "'drafts' must be an integer from 2 to 64"),
        ("reweight", {"alpha": 0.3}, "unknown reweight setting 'alpha'.*context_width"),
    ],
)
def test_a_bad_setting_names_what_would_work(case, settings, message):
    with pytest.raises(PivotmarkError, match=message):
        key_of(case, SMOLLM, **settings)


def test_an_unsuitable_test_names_what_would_work():
    with pytest.raises(PivotmarkError, match="here use: auto, ars"):
        Verifier(key_of("inverse", SMOLLM), test="count").check(list(range(50)))


def test_watermax_says_where_it_can_write():
    with pytest.raises(PivotmarkError, match="`pivotmark generate`"):
        Sampler(key_of("watermax", SMOLLM)).sample(np.zeros((1, 9)), [[1, 2, 3, 4]])


def test_every_watermax_draft_wins_equally_often():
    """Also one that ends the answer early, and one that has nothing to score."""
    scheme, rng = key_of("watermax", SMOLLM).scheme, np.random.default_rng(4)
    wins = []
    for _ in range(2000):
        written, *drafts = (rng.integers(49152, size=size).tolist() for size in (6, 0, 1, 3, 8))
        wins.append(scheme.best(draft_of(written), [*map(draft_of, drafts)], rng))
    assert fit(np.bincount(wins), [0.25] * 4) > 1e-4
