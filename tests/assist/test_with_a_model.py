import json

import numpy as np
import pytest
import torch
from marking import SMOLLM, numbered_key, word_key

from pivotmark import Document, Key, PivotmarkError, Verifier
from pivotmark.assist import reader
from pivotmark.assist.lead_in import LeadIn
from pivotmark.assist.opinions import Excerpt
from pivotmark.assist.weights import SHIPPED, Weights
from pivotmark.generate.writer import Sampling, Writer
from pivotmark.lab import refit
from pivotmark.lab.truth import answer_with_truth
from pivotmark.models import LanguageModel, _has_fast_bfloat16

PROMPTS = ["Tell a long story about a fox.", "Write an essay about rivers."]


@pytest.fixture(scope="module")
def writer():
    return Writer(SMOLLM, seed=0)


@pytest.fixture(scope="module")
def answers(writer, key):
    return writer.answers(PROMPTS, key, Sampling(0.8, 50))


def test_assisted_evidence_is_stronger_and_names_only_the_right_key(key, answers):
    keys, texts = [numbered_key(1), key], [answer.text for answer in answers]
    verifier = Verifier(keys, assist=SMOLLM, test="assisted")
    *assisted, empty = verifier.check_many([*texts, ""])
    informed = verifier.check_many(Document(a.text, prompt=a.prompt) for a in answers)
    plain, helped, told = (
        sum(result.log10_pvalue for result in results)
        for results in (Verifier(keys).check_many(texts), assisted, informed)
    )
    assert told < helped < 1.2 * plain
    assert {r.key for r in assisted} == {"test-key"}
    assert assisted[0].share.estimate > 0.9
    assert empty.verdict == "too_short"


def test_the_command_assists_a_borderline_text_under_a_key_on_words(run, writer, tmp_path):
    key = word_key(0)
    key.save(tmp_path / "key.json")
    text = writer.answers(PROMPTS[:1], key, Sampling(0.8, 60))[0].text
    alpha = 10 ** (Verifier(key).check(text).log10_pvalue - 1)
    options = ("--key", tmp_path / "key.json", "--alpha", str(alpha), "--assist", SMOLLM)
    done = run("detect", *options, "--json", "-", stdin=text)
    row = json.loads(done.stdout)
    assert (row["verdict"], row["decided_by"], done.stderr) == ("detected", "assisted sum", "")


def test_a_model_with_another_tokenizer_assists(key, answers):
    texts = [answer.text for answer in answers]
    verifier = Verifier(key, assist="distilbert/distilgpt2", test="assisted")
    helped, plain = (
        sum(result.log10_pvalue for result in each.check_many(texts))
        for each in (verifier, Verifier(key))
    )
    assert helped < 1.05 * plain
    odd = verifier.check_many(["你好，世界。" * 9 + "<|endoftext|> \ud800", [49151, 7, 200] * 9])
    assert "error" not in {result.verdict for result in odd}


@pytest.mark.skipif(not _has_fast_bfloat16(), reason="this processor reads in float32")
@pytest.mark.parametrize("name", [SMOLLM, "distilbert/distilgpt2"])
def test_eight_bits_change_the_opinion_little(name, answers):
    quick, exact = reader.Reader.load(name), reader.Reader(LanguageModel.load(name))
    ids = exact.encode(" ".join(answer.text for answer in answers))
    (rough,), (true,) = (each.opinions([Excerpt(ids, ids[:0], 0, None)]) for each in (quick, exact))
    assert 0 < np.abs(rough.log_probs - true.log_probs).mean() < 0.2
    assert (rough.rivals[:, :3] == true.rivals[:, :1]).any(axis=1).mean() > 0.95


@pytest.mark.parametrize("size", [100, 5003])
def test_the_likeliest_tokens_are_those_of_a_full_search(size):
    values = torch.randn(9, size, generator=torch.Generator().manual_seed(0))
    values[0, -1] = 9
    assert torch.equal(reader._likeliest(values)[1], values.topk(32).indices)


def test_a_key_on_letters_is_refused():
    with pytest.raises(PivotmarkError, match="needs a key on words or tokens"):
        Verifier(Key.new("alphabet:ACDE"), assist=SMOLLM)


def test_excerpts_give_the_models_own_probabilities_up_to_its_limit(writer, answers, monkeypatch):
    monkeypatch.setattr(reader, "_LONGEST_ROW", 40)
    long, short = (np.array(ids, np.uint32) for ids in (answers[0].ids, answers[1].ids[:9]))
    excerpts = [
        Excerpt(long[12:], long[:12], 12, None),
        Excerpt(short, short[:0], 0, None),
    ]
    read = list(reader.Reader(writer.model).opinions(excerpts))
    assert [len(opinion.tokens) for opinion in read] == [28, 9]
    contexts = long[:12].tolist(), LeadIn(writer.model).ids(short, None)
    for opinion, context in zip(read, contexts, strict=True):
        with torch.inference_mode():
            logits = writer.model.network(torch.tensor([context + opinion.tokens.tolist()])).logits
        expected = logits[0, len(context) - 1 : -1].log_softmax(1).numpy()
        steps = np.arange(len(opinion.tokens))
        assert opinion.log_probs == pytest.approx(expected[steps, opinion.tokens], abs=1e-3)
        assert not (opinion.rivals == opinion.tokens[:, None]).any()


@pytest.mark.parametrize("unit", ["token", "word", "ngram"])
def test_refitting_gives_weights_that_load(unit, writer, tmp_path, monkeypatch):
    corpus = [("a writer", answer_with_truth(writer.model, PROMPTS, [0.7, 0.7], 12))]
    monkeypatch.setattr(refit, "batches", lambda _: iter(corpus))
    monkeypatch.setattr(refit.Reader, "load", lambda _: reader.Reader(writer.model))
    for name in ("_STEPS", "_WORD_STEPS", "_NGRAM_STEPS", "_MISREAD_SHARE", "_OWN_SHARE"):
        monkeypatch.setattr(refit, name, 20)
    output = tmp_path / "weights.npz"
    (prose := tmp_path / "prose.txt").write_text(" ".join(PROMPTS))
    arguments = [tmp_path, unit, "-o", output, "--prose", prose]
    monkeypatch.setattr("sys.argv", ["refit", *map(str, arguments)])
    refit.main()
    fitted, shipped = Weights.load(output), Weights.load(SHIPPED[unit])
    chances = fitted.race_chances(np.zeros((1, len(shipped.hidden) - 1)))
    assert chances.sum() == pytest.approx(1)
