"""The loop that drafts and keeps, on a scripted back end and on real models."""

from functools import partial

import numpy as np
import pytest
import torch
from marking import SMOLLM

from pivotmark.generate.candidates import select
from pivotmark.generate.transformers_drafts import TransformersDrafter
from pivotmark.models import LanguageModel
from pivotmark.schemes.selector import Draft, Selector


class Longest(Selector):
    name, drafts, chunk = "longest", 2, 3

    def best(self, written, drafts, rng):
        return int(np.argmax([len(draft.text) for draft in drafts]))

    def score(self, steps):
        return np.empty(0), {}


def test_answers_end_when_the_model_stops_or_their_tokens_run_out():
    asked, kept = [], []

    class Scripted:
        keep = staticmethod(kept.append)

        def draft(self, count, most_tokens, by_sentence):
            asked.append(most_tokens)
            going = [Draft("a", length=1), Draft("b" * most_tokens * 2, length=most_tokens)]
            return [going] if kept else [[Draft("end", length=1, ended=True), Draft()], going]

    chosen = [(answer, d.text) for answer, d in select(Scripted(), Longest(), 2, 7, None)]
    assert chosen == [(0, "end"), (1, "bbbbbb"), (1, "bbbbbb"), (1, "bb")]
    assert (asked, kept) == ([3, 3, 1], [[None, 1], [1], [None]])


@pytest.mark.parametrize(
    ("name", "prompts", "by_sentence"),
    [
        (SMOLLM, ["Count: one. two.", "Write three very short sentences."], True),
        ("google-t5/t5-small", ["translate English to German: I am here. The sea is calm."], True),
        ("google-t5/t5-small", ["translate English to German: I am here. The sea is calm."], False),
    ],
)
def test_an_answer_in_drafts_is_the_answer_in_one_go(name, prompts, by_sentence):
    model, scheme = LanguageModel.load(name, allow_seq2seq=True), Longest()
    scheme.by_sentence, scheme.chunk = by_sentence, 8
    generate = partial(model.network.generate, do_sample=False)
    inputs, answers = model.inputs(prompts), [Draft() for _ in prompts]
    for answer, draft in select(
        TransformersDrafter(model, generate, inputs), scheme, len(prompts), 14, None
    ):
        assert not by_sentence or "." not in draft.text.rstrip()[:-1]
        answers[answer] += draft
    with torch.no_grad():
        whole = generate(**inputs, max_new_tokens=14)[:, -14:]
    texts = model.tokenizer.batch_decode(whole, skip_special_tokens=True)
    assert [answer.text for answer in answers] == texts
