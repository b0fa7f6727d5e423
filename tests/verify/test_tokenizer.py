import json
import shutil

import numpy as np
import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from marking import SMOLLM

from pivotmark import Key, PivotmarkError, Verifier
from pivotmark.units.hub import model_file
from pivotmark.units.tokens import Tokenizer
from pivotmark.units.vocabulary import Vocabulary

FRAGMENTS = [*" \t\n\r\f\xa0a1.'é你🙂—", "'s", " the", "42", "<|endoftext|>"]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)
PAIRS = {
    name: (
        Tokenizer.of(Vocabulary.of(name)),
        tokenizers.Tokenizer.from_file(str(model_file(name, "tokenizer.json"))),
    )
    for name in (SMOLLM, "gpt2", "google-t5/t5-small")
}


@pytest.mark.parametrize("name", [SMOLLM, "gpt2"])
@given(texts=st.lists(TEXTS, max_size=4))
def test_ids_equal_the_reference(name, texts):
    ours, reference = PAIRS[name]
    batch = ours.encode(texts)
    expected = [reference.encode(text, add_special_tokens=False).ids for text in texts]
    assert [batch[row].tolist() for row in range(len(batch))] == expected


def test_a_long_text_is_cut_between_tokens():
    ours, reference = PAIRS[SMOLLM]
    text = "It's  a long day, 12 hours;\n\n   café time. " * 15000
    assert ours.encode([text]).ids.tolist() == reference.encode(text).ids


@pytest.mark.parametrize("name", PAIRS)
def test_offsets_point_at_the_words(name):
    ours, reference = PAIRS[name]
    text = "The ﬁne café   served tea.\n\nThen \x04 came 你好 and the evening rain. " * 20
    encoded = reference.encode(text, add_special_tokens=False)
    found = ours.offsets(text, np.array(encoded.ids, np.uint32), np.arange(len(encoded.ids) + 1))
    words = [at for at, token in enumerate(encoded.tokens) if token[1:] in ("served", "evening")]
    assert [text[found[at] : found[at + 1]].strip() for at in words] == ["served", "evening"] * 20
    assert found[-1] == len(text)


def test_a_lone_surrogate_spoils_only_itself(key, marked_text):
    assert Verifier(key).check(f"\ud800 {marked_text}").detected


@pytest.fixture
def folder(tmp_path):
    shutil.copy(model_file(SMOLLM, "tokenizer.json"), tmp_path)
    return tmp_path


def test_a_changed_tokenizer_is_an_error(folder):
    key, spec = Key.new(folder), json.loads((folder / "tokenizer.json").read_text())
    spec["truncation"] = {
        "max_length": 8,
        "strategy": "LongestFirst",
        "stride": 0,
        "direction": "Right",
    }
    (folder / "tokenizer.json").write_text(json.dumps(spec, indent=1))
    assert Verifier(key).check(" word" * 50).tokens == 50
    vocab = spec["model"]["vocab"]
    vocab["a"], vocab["b"] = vocab["b"], vocab["a"]
    (folder / "tokenizer.json").write_text(json.dumps(spec))
    with pytest.raises(PivotmarkError, match="differs from the one that the key was made for"):
        Verifier(Key.from_json(key.to_json()))


def test_a_missing_or_damaged_tokenizer_is_an_error(folder):
    (folder / "tokenizer.json").write_text("{}")
    with pytest.raises(PivotmarkError, match="damaged"):
        Key.new(folder)
    with pytest.raises(PivotmarkError, match="does not exist"):
        Key.new(folder / "gone")


@pytest.mark.parametrize("cache", ["damaged", "unwritable"])
def test_the_cache_is_only_a_cache(run, key_path, marked_text, tmp_path, monkeypatch, cache):
    monkeypatch.setenv("PIVOTMARK_CACHE", str(tmp_path if cache == "damaged" else key_path / "x"))
    first = run("detect", "--key", key_path, "--json", "-", stdin=marked_text)
    for path in tmp_path.rglob("*.*"):
        path.write_bytes(b"junk")
    assert json.loads(first.stdout)["verdict"] == "detected"
    assert run("detect", "--key", key_path, "--json", "-", stdin=marked_text).stdout == first.stdout
