import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from marking import SMOLLM, marked_ids, marked_words, numbered_key

from pivotmark import Key, PivotmarkError, Result, Verifier
from pivotmark.keys.key import load_keys
from pivotmark.units.tokens import Tokenizer
from pivotmark.verify import scorer, shortlist


@pytest.fixture(scope="module")
def keys():
    return [numbered_key(number) for number in range(200)]


@pytest.fixture(scope="module")
def mixed():
    native = [numbered_key(f"{s}{n}", s) for s in ("gumbel", "greenlist", "synthid") for n in "12"]
    settings = [{"key": 2**60 + n, "algorithm": "dual_key_gumbel"} for n in range(2)]
    dual = [Key.from_engine("vllm", each, tokenizer=SMOLLM) for each in settings]
    return [*native, *dual, numbered_key("payload", "payload", payload_bits=4)]


@pytest.mark.parametrize("test", ["auto", "ars"])
@pytest.mark.parametrize("held", [1, 1 << 17])
def test_screening_gives_what_judging_every_key_gives(mixed, monkeypatch, test, held):
    documents = [marked_ids(key, 90) for key in mixed[1:-1:2]]
    documents += [documents[0] + documents[1], list(range(300)), [1, 2, 3], [], [-1]]
    documents += [marked_words(k, 60).replace(" ", "\u200b ") for k in (mixed[0], numbered_key(0))]
    monkeypatch.setattr(shortlist, "_HELD", held)
    screened = Verifier(mixed, test=test).check_many(documents)
    monkeypatch.setattr(scorer, "_FEW_KEYS", len(mixed))
    judged = Verifier(mixed, test=test).check_many(documents)
    assert [result.key for result in screened[:4]] == [key.name for key in mixed[1:-1:2]]
    for one, other in zip(screened, judged, strict=True):
        if not one.detected:  # these describe some key, and name none
            one = replace(one, scored_tokens=other.scored_tokens, decided_by=other.decided_by)
        assert one == other


def test_the_level_holds_for_the_set_and_no_wrong_key_is_named_more_often(keys):
    rng, checker = np.random.default_rng(0), Verifier(keys[:50], alpha=0.1)
    unmarked = checker.check_many(rng.integers(0, 40_000, (600, 100)))
    assert 10 < sum(result.detected for result in unmarked) <= 0.1 * 600 + 15
    assert all(result.key is None for result in unmarked if not result.detected)
    marked = checker.check_many([marked_ids(key, 60) for key in keys[:50]])
    assert [result.key for result in marked] == [key.name for key in keys[:50]]
    assert sum(any(p.key != result.key for p in result.passages) for result in marked) <= 10


def test_a_page_is_tokenized_and_tested_once_for_all_keys(keys, monkeypatch):
    text, calls = marked_words(keys[123], 200), []

    def counted(name, function):
        return lambda *args: calls.append(name) or function(*args)

    tokenizer = Tokenizer.of(keys[0].vocabulary)
    monkeypatch.setattr(tokenizer, "encode", counted("encode", tokenizer.encode))
    monkeypatch.setattr(Result, "of", counted("result", Result.of))
    monkeypatch.setattr(scorer, "resolve", lambda n, f=scorer.resolve: counted("test", f(n)))
    among, alone = Verifier(keys).check(text), Verifier(keys[123]).check(text)
    assert calls == ["encode", "test", "test", "result", "encode", "test", "result"]
    assert among.key == "key-123"
    assert among.log10_pvalue == pytest.approx(alone.log10_pvalue + np.log10(len(keys)))


def test_memory_does_not_grow_with_keys_times_documents(keys):
    documents = np.random.default_rng(0).integers(0, 40_000, (300, 200))
    peaks = []
    for checker in (Verifier(keys[:20]), Verifier(keys)):
        checker.check_many(documents[:2])
        tracemalloc.start()
        checker.check_many(documents)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_an_id_need_only_be_in_one_keys_vocabulary(keys):
    small, large = keys[0], Key.new("distilgpt2", name="large", settings={"secret": "0f" * 16})
    green = Key.from_engine(
        "transformers-greenlist", {"vocab_size": 500}, tokenizer=SMOLLM, device="cpu"
    )
    stray = small.id_limit + 5
    documents = [[*marked_ids(key, 80), stray] for key in (small, large)]
    results = Verifier([small, large, green]).check_many([*documents, [large.id_limit] * 30])
    assert [result.key for result in results] == [small.name, "large", None]
    assert f"vocabulary of {large.id_limit} tokens" in results[2].error
    assert "outside" in Verifier(small).check_many(documents)[0].error


def test_a_key_added_to_a_folder_is_checked_with_the_old_one(keys, tmp_path):
    with pytest.raises(PivotmarkError, match="holds no key"):
        load_keys([tmp_path])
    for key in keys[:2]:
        key.save(tmp_path / f"{key.name}.json")
    checker = Verifier(load_keys([tmp_path, tmp_path / "key-0.json"]))
    assert len(checker.keys) == 2  # a key given twice is paid for once
    assert [checker.check(marked_ids(key, 80)).key for key in keys[:2]] == ["key-0", "key-1"]
    Key.new(SMOLLM, name="key-1").save(tmp_path / "namesake.json")
    with pytest.raises(PivotmarkError, match="two keys are named 'key-1'"):
        Verifier(load_keys([tmp_path]))
