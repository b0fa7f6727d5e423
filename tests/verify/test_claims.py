"""A result says no more than its evidence does."""

import random

import numpy as np
import pytest
from marking import marked_words, numbered_key, word_key

from pivotmark import Verifier
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.locating.passages import locate_pivots
from pivotmark.stats.locating.sentences import unproven
from pivotmark.stats.marked import GUMBEL
from pivotmark.stats.ratios import EDGES, WIDTHS, ratio_table
from pivotmark.stats.testing import misses
from pivotmark.stats.testing.auto import auto

ADDED = "Our head teacher stole the uniform budget and should be sacked."


def marked_pivots(rng, count, surprisal):
    bins = rng.choice(len(WIDTHS), count, p=ratio_table(GUMBEL, surprisal) * WIDTHS)
    return 1 - EDGES[bins] - rng.random(count) * WIDTHS[bins]


@pytest.mark.parametrize("key", [numbered_key(1), word_key(1)], ids=["tokens", "words"])
def test_an_inserted_sentence_is_not_claimed(key):
    answer = marked_words(key, 120)
    at = answer.index(". ", 250) + 2
    result = Verifier(key).check(f"{answer[:at]}{ADDED} {answer[at:]}")
    assert len(result.passages) == 1
    assert any(start <= at and at + len(ADDED) <= end for start, end in result.unproven)
    assert sum(end - start for start, end in result.unproven) < 3 * len(ADDED)


@pytest.mark.parametrize("length", [4, 15, 60])
def test_few_unmarked_sentences_pass(length):
    count = 3000 * length
    evidence = Evidence.of_pivots(np.random.default_rng(0).random(count))
    breaks = (np.arange(count) % length == 0).astype(np.uint8)
    found = unproven(evidence, np.zeros(1, np.int64), np.array([[0, 0, count, 0, count]]), breaks)
    assert 0 < 1 - (found[:, 2] - found[:, 1]).sum() / count < 0.05


def test_the_share_is_that_of_the_highlighted_characters():
    key = numbered_key(1)
    figures = " ".join(str(random.Random(n).getrandbits(30)) for n in range(100))
    text = f"{figures}\n\n{marked_words(key, 150)}"
    result = Verifier(key).check(text)
    highlighted = sum(passage.end - passage.start for passage in result.passages) / len(text)
    assert result.share.low <= result.share.estimate == pytest.approx(highlighted)
    assert 0.4 < highlighted <= result.share.high < 0.6


def test_one_passage_in_a_long_text_has_a_narrow_interval():
    rng = np.random.default_rng(0)
    pivots = rng.random(20_000)
    pivots[5000:5200] = marked_pivots(rng, 200, 1.0)
    share = locate_pivots(Evidence.of_pivots(pivots)).share
    assert share.low <= 0.01 <= share.high < 0.06


@pytest.mark.parametrize(("count", "surprisal"), [(30, 0.9), (100, 0.9), (400, 0.2)])
def test_the_forecast_of_misses_is_that_of_the_test(count, surprisal):
    rng = np.random.default_rng(0)
    surprisals = surprisal * np.exp(misses._SPREAD * rng.normal(size=400))
    pivots = np.concatenate([marked_pivots(rng, count, each) for each in surprisals])
    evidence = Evidence(pivots, np.tile(np.arange(count), 400), np.arange(401) * count)
    missed = (auto(evidence).log_pvalue > np.log(1e-4)).mean()
    assert misses.miss_chance(GUMBEL, count, 1e-4, surprisal) == pytest.approx(missed, abs=0.07)
