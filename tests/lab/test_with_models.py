"""On tiny random models, whose every token is a free choice, so that the mark is strong."""

import json
import os

import numpy as np
import pytest
import torch
import transformers
from marking import SMOLLM, WORDS, marked_ids

from pivotmark import PivotmarkError
from pivotmark.generate.writer import Writer
from pivotmark.lab.experiments import run
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.frame.figures import where
from pivotmark.lab.material.editing import edited, windows_kept
from pivotmark.lab.material.texts import Author
from pivotmark.units.batch import TokenBatch


def value(rows, **labels):
    (row,) = where(rows, **labels)
    return row["value"]


def saved(folder, network):
    network.save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(SMOLLM).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.LlamaConfig(vocab_size=49152, num_hidden_layers=1, **sizes)
    return saved(tmp_path_factory.mktemp("model"), transformers.LlamaForCausalLM(config))


@pytest.fixture(scope="module")
def translator(tmp_path_factory):
    sizes = {"d_model": 8, "d_kv": 8, "d_ff": 8, "num_layers": 1, "num_heads": 1}
    config = transformers.T5Config(vocab_size=49152, decoder_start_token_id=0, **sizes)
    return saved(tmp_path_factory.mktemp("t5"), transformers.T5ForConditionalGeneration(config))


def test_power_covers_schemes_temperatures_and_tests(model, tmp_path):
    rows = run(
        "power", output=tmp_path, wrong_keys=4, models=model, texts=4, tokens=16, scores=[np.sqrt]
    ).rows
    assert len(rows) == 3 * 4 * 17 * 4
    for test in ("auto", "own sqrt"):
        assert {row["value"] for row in where(rows, test=test, key="right")} == {1}
    assert np.mean([row["value"] for row in where(rows, key="wrong", repeats="dropped")]) < 0.04


def test_texts_are_seeded_and_reused_only_for_the_same_settings(model, tmp_path, monkeypatch):
    def write(folder="a", seed=0, tokens=8, prompts=(), scheme="gumbel", heat=1.0):
        author = Author(Bench(tmp_path / folder, seed), model, tokens, prompts)
        return author.marked(scheme, heat, 2)[0][1]

    first = write()
    assert write("b") == first
    monkeypatch.setattr(Writer, "answers", lambda *args: [])
    assert write() == first
    changes = {"seed": 1, "tokens": 9, "prompts": ["Hello"], "scheme": "inverse", "heat": 0.9}
    assert not any(write(**{name: change}) for name, change in changes.items())
    os.utime(f"{model}/model.safetensors", (0, 0))
    assert not write()


def test_edits_and_rewording_wear_the_mark_down(model, translator, tmp_path):
    models = {"model": model, "paraphraser": model, "translator": translator}
    rows = run("edits", output=tmp_path, wrong_keys=4, texts=4, tokens=24, **models).rows
    assert (
        value(rows, test="auto", edit="none") == value(rows, test="pivots kept", edit="none") == 1
    )
    assert 0.4 < value(rows, test="pivots kept", edit="substitution", share=0.1) < 0.9
    for edit in ("paraphrase", "translation"):
        assert value(rows, test="pivots kept", edit=edit) == 0


def test_each_edit_does_what_it_says(key):
    ids, rng = marked_ids(key, 100), np.random.default_rng(0)
    sizes = [len(edited(ids, e, 0.1, key, rng)) for e in ("deletion", "substitution", "insertion")]
    assert sizes == [90, 100, 110]
    evidence = key.scheme.evidence(TokenBatch.of([ids]))
    replaced = (edited(ids, "informed", 0.1, key, rng) != ids)[evidence.positions]
    assert replaced.sum() == 10
    assert evidence.pivots[replaced].min() > evidence.pivots[~replaced].max()
    assert windows_kept("abcdef", "abcXef", 2) == 3 / 5


def test_the_audit_page(model, key_path, marked_text, tmp_path):
    rng, human = np.random.default_rng(0), tmp_path / "human.jsonl"
    texts = [{"text": " ".join(rng.choice(WORDS, 50))} for _ in range(9)]
    human.write_text("\n".join(map(json.dumps, [*texts, {"id": "<b>", "text": marked_text}])))
    settings = {
        "key": key_path,
        "model": model,
        "texts": 4,
        "tokens": 60,
        "wrong_keys": 4,
        "output": tmp_path,
    }
    with pytest.raises(PivotmarkError, match=r"nowhere\.txt: cannot be read"):
        run("audit", human=[human, "nowhere.txt"], **settings)
    results = run("audit", human=human, **settings)
    assert value(results.rows, measure="whole") == 1
    assert value(results.rows, measure="length", temperature=0.7, tokens=6) == 0
    assert value(results.rows, text="the model's unmarked answers") == 0
    assert value(results.rows, quality="perplexity", text="marked") == pytest.approx(49152, rel=0.1)
    page = (results.folder / "audit.html").read_text()
    assert "1 of 10" in page
    assert "&lt;b&gt;" in page
    secret = json.loads(key_path.read_text())["secret"]["secret"].encode()
    assert not any(secret in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
