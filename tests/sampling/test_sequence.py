"""State that belongs to one sequence, and the way back."""

import numpy as np
import pytest
from marking import SMOLLM

from pivotmark import PivotmarkError, Sampler, Verifier
from pivotmark.generate.spellings import spellings

LOGITS = np.random.default_rng(0).normal(size=(80, 300))


def test_a_sequence_samples_as_a_batch_of_one(key):
    sampler, ids = Sampler(key), []
    sequence, state = sampler.start(seed=3), sampler.new_state(seed=3)
    for logits in LOGITS:
        ids.append(int(sampler.sample(logits, ids, state)))
    assert [sequence.sample(logits) for logits in LOGITS] == ids
    assert Verifier(key).check(ids).detected


def test_rolling_back_gives_the_opening_back(key):
    sequence = Sampler(key).start(seed=0)
    sequence.append(5)
    sequence.sample(LOGITS[0] * 0)
    assert (len(sequence), sequence.in_opening) == (2, False)
    sequence.roll_back(1)
    assert (len(sequence), sequence.in_opening) == (1, True)


def test_after_rolling_back_the_key_chooses_as_it_did(key):
    sequence = Sampler(key).start(seed=0)
    ids = [sequence.sample(logits) for logits in LOGITS]
    sequence.roll_back(20)
    sequence.append(7)
    sequence.sample(LOGITS[0])
    sequence.roll_back(20)
    assert [sequence.sample(logits) for logits in LOGITS[20:]] == ids[20:]


def test_a_batch_may_be_given_only_its_last_ids(key):
    sampler, ids = Sampler(key), []
    state = sampler.new_state(seed=1)
    for logits in LOGITS:
        ids.append(int(sampler.sample(logits / 9, ids[-4:], state)))
    assert Verifier(key).check(ids).detected


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda sequence: sequence.roll_back(1), "of 0 back to 1"),
        (lambda sequence: sequence.append(-1), "token ids"),
        (lambda sequence: sequence.append("word"), "key on words"),
        (lambda sequence: sequence.choose(["a"], [1]), "key on words"),
        (lambda sequence: sequence.sample(LOGITS), "one row"),
    ],
)
def test_misuse_names_its_cause(key, act, cause):
    with pytest.raises(PivotmarkError, match=cause):
        act(Sampler(key).start())


@pytest.mark.parametrize("name", [SMOLLM, "google-t5/t5-small"])
def test_spellings_write_what_the_tokenizer_decodes(name):
    from transformers import AutoTokenizer

    tokenizer, text = AutoTokenizer.from_pretrained(name), "Un café, s'il vous plaît."
    ids, pieces = [*tokenizer.encode(text), tokenizer.eos_token_id], spellings(name)
    assert b"".join(pieces[token] for token in ids).decode().strip() == text
    assert spellings(tokenizer) == pieces


@pytest.mark.parametrize("vocabulary", [7, [], [1, 2], {"a": 0}, ["a", "Ġb"]])
def test_pieces_that_cannot_be_had_are_refused(vocabulary):
    with pytest.raises(PivotmarkError, match="each token writes"):
        spellings(vocabulary)


def test_logits_on_a_gpu_are_not_copied_to_the_host(key):
    import torch

    class OnDevice(torch.Tensor):
        is_cuda, cpu = True, None

    sequence = Sampler(key).start(seed=0)
    ids = [sequence.sample(torch.tensor(row).as_subclass(OnDevice)) for row in LOGITS]
    assert Verifier(key).check(ids).detected
