"""A key with two layers, in the verifier and the commands."""

import json
import pickle
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from fastapi.testclient import TestClient
from marking import SMOLLM, WORDS, marked_words, word_key

from pivotmark import Key, PivotmarkError, Verifier
from pivotmark.schemes.selector import Draft
from pivotmark.units.sentences import Sentences
from pivotmark.web.app import create_app
from pivotmark.web.batcher import Batcher
from pivotmark.web.settings import Settings

KEY = word_key(1, "meaning")


def sentence(rng):
    return " The {} of the {} is a {}.".format(*rng.choice(WORDS, 3))


@pytest.fixture(scope="module")
def meant():
    """A text with the mark on meaning alone, as if every word had been changed."""
    rng, written = np.random.default_rng(0), Draft()
    for _ in range(20):
        drafts = [Draft(sentence(rng)) for _ in range(16)]
        written += drafts[KEY.scheme.best(written, drafts, rng)]
    return written.text.strip()


def test_the_result_names_the_layer_that_decided(meant):
    on_meaning, on_words = Verifier(KEY).check_many([meant, marked_words(KEY.layers[0], 60)])
    assert (on_meaning.layer, on_meaning.unit, on_meaning.tokens) == ("meaning", "sentence", 20)
    assert (on_words.layer, on_words.unit, on_words.key) == ("words", "word", KEY.name)
    other = Verifier(word_key(2, "meaning")).check(meant)
    assert (other.verdict, other.layer) == ("not_detected", None)


def test_the_layers_share_the_level(meant):
    words = marked_words(KEY.layers[0], 60)
    alone = Verifier(word_key(1)).check(words).log10_pvalue
    assert Verifier(KEY).check(words).log10_pvalue == pytest.approx(alone - np.log10(0.2))
    summed = Verifier(KEY, test="ars")
    evidence = summed.evidence([meant])
    alone = evidence.own_sum.law.log_tail(evidence.own_sum.values.sum(0)[None], evidence.bounds)
    assert summed.check(meant).log10_pvalue == pytest.approx(alone[0] / np.log(10) - np.log10(0.8))


def test_order_wrapping_and_look_alikes_change_little(meant):
    shuffled = " ".join(sorted(meant.replace(". ", ".\n").splitlines()))
    changed = [shuffled, textwrap.fill(meant, 50).replace("\n", "\r\n"), meant.replace("o", "о")]
    plain, *others = Verifier(KEY).check_many([meant, *changed])
    for other in others:
        assert other.log10_pvalue == pytest.approx(plain.log10_pvalue, abs=0.2)


def test_a_passage_is_found_among_other_sentences(meant):
    rng = np.random.default_rng(1)
    before, after = ("".join(sentence(rng) for _ in range(25)) for _ in range(2))
    result = Verifier(KEY, alpha=0.01).check(f"{before}\n\n{meant}\n\n{after}")
    (passage,) = result.passages
    inside = min(passage.end, len(before) + len(meant)) - max(passage.start, len(before))
    assert inside > 0.7 * max(len(meant), passage.end - passage.start)


def test_among_many_keys_and_in_another_process(meant):
    verifier = Verifier([word_key(9), *(word_key(number, "meaning") for number in range(5))])
    results = pickle.loads(pickle.dumps(verifier)).check_many(["", "12 34", "Hm.", meant])
    assert [result.verdict for result in results] == [*["too_short"] * 3, "detected"]
    assert (results[-1].key, results[-1].layer) == (KEY.name, "meaning")


def test_an_overlong_text_is_cleared_of_nothing(monkeypatch, meant):
    monkeypatch.setattr(Sentences, "most_characters", 100)
    unread, found = Verifier(KEY).check_many([meant, marked_words(KEY.layers[0], 60)])
    assert "over the limit of 100 characters" in unread.error
    assert found.detected


def test_a_key_takes_no_tokenizer_and_no_other_encoder(tmp_path):
    with pytest.raises(PivotmarkError, match="meaning scheme takes no tokenizer"):
        Key.new(SMOLLM, "meaning")
    content = json.loads(KEY.to_json())
    content["unit"]["name"] = str(tmp_path)
    verifier = Verifier(Key.from_json(json.dumps(content)))
    with pytest.raises(PivotmarkError, match="cannot read the encoder"):
        verifier.check("One. Two. Three.")
    for name in ("tokenizer.json", "model.safetensors"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(PivotmarkError, match="differs from the one that the key was made for"):
        verifier.check("One. Two. Three.")


def test_the_commands_say_which_layer_they_used(command, tmp_path, meant):
    key, text, page = (tmp_path / name for name in ("key.json", "a.txt", "report.html"))
    KEY.save(key)
    text.write_text(meant)
    assert "the mark on meaning" in command("detect", "--key", key, text, "--report", page).out
    assert "the mark on meaning" in page.read_text("utf-8")
    stream = Verifier(KEY).stream()
    assert stream.feed(marked_words(KEY.layers[0], 60)).layer == "words"


def test_the_service_keeps_the_encoder_off_its_loop_and_from_long_texts(monkeypatch, meant):
    monkeypatch.setattr(Batcher, "check", None)
    with TestClient(create_app(Verifier(KEY), Settings(public=True)), "http://localhost") as client:
        assert client.post("/v1/detect", json={"text": meant}).json()["verdict"] == "detected"
        assert client.post("/v1/detect", json={"text": meant * 50}).status_code == 413


def test_checking_needs_no_pytorch():
    code = (
        "import sys, pivotmark as p; p.Verifier(p.Key.new(scheme='meaning')).check('A. B. C.');"
        "assert 'pivotmark.units.sentences.bert' in sys.modules and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
