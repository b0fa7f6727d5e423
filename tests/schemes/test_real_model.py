"""A real model's text verifies under every scheme."""

import pytest
from every_scheme import STEPWISE, key_of

from pivotmark import Verifier, for_transformers

torch = pytest.importorskip("torch")

from pivotmark.generate.writer import Sampling, Writer  # noqa: E402

MODEL = "distilbert/distilgpt2"
PROMPT = "The history of the lighthouse begins"


@pytest.fixture(scope="module")
def writer():
    return Writer(MODEL, seed=0)


@pytest.fixture(scope="module")
def texts(writer):
    """All in one batch: each row goes through its own scheme's transformers hook."""
    torch.manual_seed(0)
    hooks = [for_transformers(key_of(case, MODEL)).construct_processor(0) for case in STEPWISE]

    def mark(ids, scores):
        return torch.cat([hook(ids[[row]], scores[[row]]) for row, hook in enumerate(hooks)])

    output = writer.model.network.generate(
        **writer.model.inputs([PROMPT] * len(hooks)),
        min_new_tokens=90,
        max_new_tokens=90,
        logits_processor=[mark],
    )
    return dict(zip(STEPWISE, writer.model.tokenizer.batch_decode(output[:, -90:]), strict=True))


@pytest.mark.parametrize("case", STEPWISE)
def test_text_from_transformers_verifies(case, texts):
    assert Verifier(key_of(case, MODEL), alpha=1e-3).check(texts[case]).detected
    assert not Verifier(key_of(case, MODEL, "f" * 32), alpha=1e-3).check(texts[case]).detected


def test_watermax_text_verifies(writer):
    torch.manual_seed(0)
    key = key_of("watermax", MODEL, drafts=8, chunk=2)
    (answer,) = writer.answers([PROMPT], key, Sampling(1.0, 41))
    assert len(answer.ids) == 41
    assert Verifier(key).check(answer.text).detected


def test_watermax_continues_from_the_chosen_draft(writer, monkeypatch):
    """With top-k 2, a token drawn after another draft's history would soon stand out."""
    torch.manual_seed(0)
    model, prompts = writer.model, ["Once", "Dear reader, here is a longer prompt that", PROMPT]
    stop = model.tokenizer.encode(".")
    monkeypatch.setattr(model.network.generation_config, "eos_token_id", stop)
    key = key_of("watermax", MODEL, drafts=3, chunk=3)
    answers = writer.answers(prompts, key, Sampling(2.0, 24, top_k=2))
    assert len({len(answer.ids) // 3 for answer in answers}) > 1  # rows left the batch in turn
    for answer in answers:
        ids = answer.ids + stop * (len(answer.ids) < 24)
        whole = torch.tensor([model.prompt_ids(answer.prompt) + ids], device=model.network.device)
        likeliest = model.network(whole).logits[0, -len(ids) - 1 : -1].topk(2).indices.tolist()
        assert all(token in two for token, two in zip(ids, likeliest, strict=True))
