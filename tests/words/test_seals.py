"""Seals against their specification, their golden vectors and the null law."""

import hashlib
import json
import pickle
import random
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
from marking import WORDS as VOCABULARY
from marking import marked_words, numbered_key, word_key
from scipy.stats import kstest

from pivotmark import Key, Verifier
from pivotmark.randomness.native import Native
from pivotmark.randomness.words import as_rows
from pivotmark.stats.testing.auto import auto
from pivotmark.units.words import WORDS

GOLDEN = json.loads((Path(__file__).parents[1] / "data/words/seals.json").read_text("utf-8"))
KEY, TEXT = Key.from_json(json.dumps(GOLDEN["key"])), GOLDEN["text"]


def seals(key, texts):
    return key.seals.scheme.evidence(WORDS.encode(texts))


def specified(secret, text):
    ids, hashes = WORDS.encode([text]).ids.tolist(), []
    for end in range(1, len(ids) + 1):
        run = ids[max(end - 80, 0) : end]
        hashes.append(reduce(lambda h, word: (h + word) * 0x9E3779B97F4A7C15 % 2**64, run, 0))
    kept = np.array([*dict.fromkeys(h for h in hashes if h < 2**62)], np.int64)
    numbers = Native(hashlib.sha256(b"pivotmark seals 1" + secret).digest()[:16], 0)
    return numbers.uniforms(as_rows(kept), np.zeros(len(kept), np.uint32)).tolist()


def test_golden_vectors():
    expected = [(bits + 0.5) / 2**32 for bits in GOLDEN["bits"]]
    assert seals(KEY, [TEXT]).pivots.tolist() == expected
    assert specified(bytes.fromhex(KEY.secret_values()[0]), TEXT) == expected


def test_a_batch_keeps_its_texts_apart_and_repeats_count_once():
    texts, secret = (
        [TEXT * 3, "", "ab", "Привет, 天地 " * 30],
        bytes.fromhex(KEY.secret_values()[0]),
    )
    found = seals(KEY, texts)
    assert [own.tolist() for own in np.split(found.pivots, found.bounds[1:-1])] == [
        specified(secret, text) for text in texts
    ]
    assert found.counts[0] < 1.5 * len(GOLDEN["bits"])


@pytest.mark.parametrize("change", [str, str.upper, lambda text: text.replace(" ", "\n")])
@pytest.mark.parametrize("others", [0, 5])
def test_a_stored_rewrite_is_detected_in_any_layout_and_among_other_keys(change, others):
    result = Verifier([*map(word_key, range(others)), KEY]).check(change(TEXT))
    assert (result.detected, result.layer, result.key) == (True, "seals", KEY.name)
    assert (result.intact, result.forgery, result.unproven) == (None, None, ())


def test_both_marks_pay_for_the_other():
    def alone(evidence):
        return auto(evidence).log_pvalue[0] / np.log(10)

    verifier, written = Verifier(KEY, repair=False), marked_words(KEY, 100)
    on_seals, on_words = verifier.evidence([TEXT], KEY.seals), verifier.evidence([written])
    assert verifier.check(TEXT).log10_pvalue == pytest.approx(alone(on_seals) - np.log10(0.05))
    assert verifier.check(written).log10_pvalue == pytest.approx(alone(on_words) - np.log10(0.95))


def test_only_the_default_test_and_keys_on_words_read_them():
    assert not Verifier(KEY, test="ars").check(TEXT).detected
    assert numbered_key(0).seals is None


def test_a_result_can_be_sent_to_another_process():
    result = Verifier(KEY).check(TEXT)
    assert pickle.loads(pickle.dumps(result.trial.scored.key)).layer == "seals"


@pytest.mark.parametrize("length", [60, 200, 1000])
def test_unmarked_text_is_detected_no_more_often_than_the_level(length):
    rng = random.Random(length)
    texts = [" ".join(rng.choices(VOCABULARY, k=length)) for _ in range(200_000 // length)]
    keys = [word_key(number) for number in range(10)]
    assert kstest(seals(keys[0], texts).pivots, "uniform").pvalue > 1e-3
    results = [r for key in keys for r in Verifier(key, alpha=0.1).check_many(texts)]
    for share, found in ((0.1, results), (0.005, [r for r in results if r.layer == "seals"])):
        expected = share * len(results)
        assert 0 < sum(r.detected for r in found) < expected + 3.5 * expected**0.5
