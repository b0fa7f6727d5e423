"""On tiny random models, whose every token is a free choice, so that the mark is strong."""

import json
import os
import re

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
from pivotmark.lab.material.rewording import TRANSLATOR, Rewording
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


def test_power_covers_schemes_temperatures_and_tests(model, tmp_path):
    compared = {"tests": ["auto", "ks"], "scores": [np.sqrt], "temperatures": [0.3, 1.0]}
    small = {"texts": 4, "tokens": 16, "wrong_keys": 4}
    rows = run("power", output=tmp_path, models=model, **compared, **small).rows
    assert len(rows) == 3 * 2 * 3 * 4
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


@pytest.mark.parametrize("scheme", ["gumbel:context_width=2", "words"])
def test_edits_and_rewording_wear_the_mark_down(model, tmp_path, monkeypatch, scheme):
    def versions(self, texts):
        yield "copy", list(texts)
        yield "half", [text[: len(text) // 2] for text in texts]
        yield "other", [" ".join(WORDS)] * len(texts)

    monkeypatch.setattr(Rewording, "versions", versions)
    models = {"model": model, "paraphraser": "none", "translator": "none", "schemes": scheme}
    small = {"texts": 4, "tokens": 40, "wrong_keys": 4, "tests": "auto"}
    rows = run("edits", output=tmp_path, **models, **small).rows
    kept, detected = (where(rows, test=test) for test in ("pivots kept", "auto"))
    assert value(kept, edit="none") == value(detected, edit="none") == 1
    assert 0.5 < value(kept, edit="substitution", share=0.1) < 0.9
    assert value(detected, edit="copy") == 1
    assert 0.3 < value(kept, edit="half") / value(kept, edit="copy") < 0.7
    assert value(kept, edit="other") == value(detected, edit="other") == 0


def test_real_models_reword_each_text_and_keep_its_subject(tmp_path):
    texts = ["The river rose in the night. The farmers were afraid.", "My sister bakes good bread."]
    versions = dict(Rewording(Bench(tmp_path), SMOLLM, TRANSLATOR).versions(texts))
    assert list(versions) == ["paraphrase", "translation"]
    for river, bread in versions.values():
        assert [river, bread] != texts
        assert re.search("river|night|farmer", river.lower())
        assert re.search("sister|bread", bread.lower())


CARELESS = """
from pivotmark.extend import GreenList


class Careless(GreenList):
    name = "careless"

    def context(self, windows):
        return 0 * windows[:, 0]

    def repeat(self, contexts, tokens):
        return {}
"""


def test_a_scheme_that_flags_human_text_is_marked_and_not_ranked(model, tmp_path):
    sound, careless = tmp_path / "sound.py", tmp_path / "careless.py"
    sound.write_text(CARELESS.format("tokens"))
    careless.write_text(CARELESS.format("tokens.cumsum()"))  # no token ever repeats
    schemes = [f"{careless}:Careless:bias=20", f"{sound}:Careless:bias=0.01"]
    models = {"model": model, "paraphraser": "none", "translator": "none", "schemes": schemes}
    results = run(
        "edits", output=tmp_path, tests="auto", texts=4, tokens=24, wrong_keys=32, **models
    )
    for scheme, outcome, found in zip(schemes, ("failed", "passed"), (1, 0), strict=True):
        rows = where(results.rows, scheme=scheme, test="auto")
        assert {row["control"] for row in rows} == {outcome}
        assert value(rows, edit="none") == found
    first, last = re.findall(r"^  (\S) +\d+% +(.*)", results.summary, re.MULTILINE)
    assert (first, last[0]) == (("1", f"{schemes[1]}, auto"), "!")
    assert "100%!" in results.summary


def test_texts_of_an_edited_scheme_are_written_again(model, tmp_path, monkeypatch):
    def write(repeat):
        (tmp_path / "mine.py").write_text(CARELESS.format(repeat))
        return Author(Bench(tmp_path), model, 8).marked(f"{tmp_path}/mine.py:Careless", 1, 2)[0][1]

    first = write("tokens")
    monkeypatch.setattr(Writer, "answers", lambda *args: [])
    assert write("tokens") == first != write("tokens + 1")


def test_each_edit_does_what_it_says(key):
    ids, rng = marked_ids(key, 100), np.random.default_rng(0)
    sizes = [
        len(edited(ids, e, 0.1, key, rng, 49152)) for e in ("deletion", "substitution", "insertion")
    ]
    assert sizes == [90, 100, 110]
    evidence = key.scheme.evidence(TokenBatch.of([ids]))
    replaced = (edited(ids, "informed", 0.1, key, rng, 49152) != ids)[evidence.positions]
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
    assert "Control, under other keys: your text" in page
    assert "&lt;b&gt;" in page
    secret = json.loads(key_path.read_text())["secret"]["secret"].encode()
    assert not any(secret in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
