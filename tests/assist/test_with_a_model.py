import json

import numpy as np
import pytest
import torch
from marking import SMOLLM, numbered_key

from pivotmark import Document, Key, PivotmarkError, Verifier
from pivotmark.assist import opinions
from pivotmark.assist.lead_in import LeadIn
from pivotmark.assist.weights import Weights
from pivotmark.generate.writer import Sampling, Writer
from pivotmark.lab import refit
from pivotmark.lab.refit_examples import Examples, as_written, misread, redrawn
from pivotmark.lab.truth import answer_with_truth
from pivotmark.units.batch import TokenBatch

PROMPTS = ["Tell a long story about a fox.", "Write an essay about rivers."]


@pytest.fixture(scope="module")
def writer():
    return Writer(SMOLLM, seed=0)


@pytest.fixture(scope="module")
def answers(writer, key):
    return writer.answers(PROMPTS, key, Sampling(0.8, 50))


def test_assisted_evidence_is_stronger_and_names_only_the_right_key(key, answers):
    keys, texts = [numbered_key(1), key], [answer.text for answer in answers]
    verifier = Verifier(keys, assist=SMOLLM)
    *assisted, empty = verifier.check_many([*texts, ""])
    informed = verifier.check_many(Document(a.text, prompt=a.prompt) for a in answers)
    plain, helped, told = (
        sum(result.log10_pvalue for result in results)
        for results in (Verifier(keys).check_many(texts), assisted, informed)
    )
    assert told < helped < 1.2 * plain
    assert {(r.key, r.decided_by) for r in assisted} == {("test-key", "assisted sum")}
    assert assisted[0].share.estimate > 0.9
    assert empty.verdict == "too_short"


def test_the_command_assists(run, key_path, answers):
    done = run(
        "detect", "--key", key_path, "--assist", SMOLLM, "--json", "-", stdin=answers[0].text
    )
    assert (json.loads(done.stdout)["decided_by"], done.stderr) == ("assisted sum", "")


def test_another_vocabulary_is_an_error():
    with pytest.raises(PivotmarkError, match="vocabulary of the assisting model"):
        Verifier(Key.new("gpt2"), assist=SMOLLM)


def test_windows_and_batches_give_the_models_own_probabilities(writer, answers, monkeypatch):
    monkeypatch.setattr(opinions, "_WINDOW", 32)
    long, short = answers[0].ids, answers[1].ids[:9]
    read = list(
        opinions.Reader(writer.model).opinions(TokenBatch.of([long, [], short]), [None] * 3)
    )
    assert sorted((o.document, o.start, len(o.tokens)) for o in read) == [
        (0, 0, 32),
        (0, 32, 18),
        (2, 0, 9),
    ]
    for opinion in read:
        ids = long if opinion.document == 0 else short
        context = ids[:32] if opinion.start else LeadIn(writer.model).ids(np.array(ids), None)[-32:]
        with torch.inference_mode():
            logits = writer.model.network(torch.tensor([context + opinion.tokens.tolist()])).logits
        expected = logits[0, len(context) - 1 : -1].log_softmax(1).numpy()
        steps = np.arange(len(opinion.tokens))
        assert opinion.log_probs == pytest.approx(expected[steps, opinion.tokens], abs=1e-3)
        assert not (opinion.rivals == opinion.tokens[:, None]).any()


def test_refitting_gives_weights_that_load(writer, tmp_path, monkeypatch):
    (answer,), rng = (
        answer_with_truth(writer.model, PROMPTS[:1], [0.7], 12),
        np.random.default_rng(0),
    )
    (opinion,) = opinions.Reader(writer.model).opinions(TokenBatch.of([answer["ids"]]), [None])
    parts = [
        as_written(opinion, answer),
        redrawn(opinion, answer, 0.7, rng),
        misread(opinion, answer, rng),
    ]
    monkeypatch.setattr(refit, "_STEPS", 20)
    refit.fit(Examples.joined(parts), rng).save(tmp_path / "weights.npz")
    chances = Weights.load(tmp_path / "weights.npz").race_chances(parts[0].features)
    assert chances.sum(axis=1) == pytest.approx(np.ones(12))
