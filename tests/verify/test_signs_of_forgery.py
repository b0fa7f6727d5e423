import json
from types import SimpleNamespace

import numpy as np
import pytest
from marking import SMOLLM

from pivotmark import Key, Verifier
from pivotmark.lab.material.cheap_writer import CheapWriter, marking, speller
from pivotmark.lab.material.forgers import Learner, collages
from pivotmark.lab.material.human import prose
from pivotmark.verify import forgery


def setting(tokenizer):
    key, rng = Key.new(tokenizer, settings={"secret": "5f" * 16}), np.random.default_rng(0)
    texts = prose()
    writer = CheapWriter(key.unit.encode(texts).ids)

    def marked(count, length):
        return writer.write(count, length, rng, marking(key, rng))

    return SimpleNamespace(
        key=key, rng=rng, writer=writer, marked=marked, spelt=speller(key, texts)
    )


@pytest.fixture(scope="module")
def words():
    return setting(None)


@pytest.fixture(scope="module")
def forged(words):
    learner = Learner(words.key, words.marked(5000, 150), words.writer.write(5000, 150, words.rng))
    return words.spelt(learner.forgeries(words.writer, 20, 1000, words.rng))


def signs(key, texts):
    results = Verifier(key).check_many(texts)
    assert np.mean([result.detected for result in results]) > 0.6
    return np.array([result.forgery or "" for result in results if result.detected])


def test_a_learnt_mark_shows(words, forged):
    assert (signs(words.key, forged) == "learnt").mean() > 0.7


@pytest.mark.parametrize("length", [150, 1500])
@pytest.mark.parametrize("share", [0, 0.15])
def test_true_answers_seldom_show_a_sign_however_long_or_edited(words, length, share):
    true = words.marked(150_000 // length, length)
    others = words.writer.write(*true.shape, words.rng)
    edited = np.where(words.rng.random(true.shape) < share, others, true)
    assert (signs(words.key, words.spelt(edited)) != "").mean() <= 0.02


@pytest.mark.parametrize("tokenizer", [None, SMOLLM])
def test_a_long_collage_shows_and_its_sources_do_not(words, tokenizer):
    own = setting(tokenizer) if tokenizer else words
    sources = own.spelt(own.marked(40, 1500))
    assert (signs(own.key, collages(sources, 20, 150, own.rng)) == "collage").mean() > 0.7
    assert "collage" not in signs(own.key, sources)


def test_only_the_marked_part_of_a_document_is_judged(words, forged):
    human = " ".join(prose()[:30])
    assert (
        signs(words.key, [f"{human} {text} {human}" for text in forged]) == "learnt"
    ).mean() > 0.6


def test_a_steps_reach_is_that_of_the_keys_context(words):
    ids, source = words.marked(1, 60)[0], words.key.scheme.source
    places, followers = np.arange(12, 60), forgery._table()[1]
    bounds, rarities = np.array([0, len(places)]), np.zeros(60, np.float32)
    _, reaches = forgery._words(ids, rarities, followers, places, bounds, source.reach)

    def context(start, end):
        batch = words.key.unit.encode(words.spelt(ids[None, start : end + 1]))
        return source.every_step(batch).contexts[-1].tolist()

    for at, reach in zip(places, reaches, strict=True):
        assert context(0, at) == context(at - reach, at) != context(at - reach + 1, at)


def test_a_sign_changes_nothing_else_and_is_not_public(words, forged, monkeypatch):
    verifier = Verifier(words.key)
    result = next(result for result in verifier.check_many(forged) if result.forgery)
    assert result.flagged
    assert "forgery" not in result.to_public_dict()
    monkeypatch.setattr(forgery, "signs_of_forgery", lambda *_: {})
    row = {name: value for name, value in result.to_dict().items() if name != "forgery"}
    assert row in [plain.to_dict() for plain in verifier.check_many(forged)]


def test_every_output_gives_the_caution(words, forged, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words.key.save("key.json")
    text = next(text for text in forged if Verifier(words.key).check(text).forgery)
    (tmp_path / "essay.txt").write_text(text, encoding="utf-8")
    command("signer", "new", "-o", "signer.json")
    (tmp_path / "public.json").write_text(command("signer", "public", "signer.json").out)
    detect = ("detect", "--key", "key.json", "essay.txt")
    files = ("--report", "r.html", "--table", "t.csv", "--signer", "signer.json", "--receipts", "r")
    outputs = [command(*detect, *files).out]
    outputs += [(tmp_path / name).read_text("utf-8") for name in ("r.html", "t.csv")]
    outputs.append(command("receipt", "check", "--public", "public.json", "r/essay.txt.jws").out)
    for output in outputs:
        assert "The mark may be forged" in " ".join(output.split())
    assert json.loads(command(*detect, "--json").out)["forgery"] == "learnt"
