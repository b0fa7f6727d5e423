"""A key on words meets a model's vocabulary, or a server's candidates."""

import numpy as np
import pytest
import tokenizers
import torch
import transformers
from marking import SMOLLM

from pivotmark import Key, PivotmarkError, Sampler, Sampling, Verifier, Writer, for_transformers

KEY = Key.new(settings={"secret": "0f" * 16})
WORDS = [f" {a}{b}o" for a in "bdfgkmpt" for b in "aeiouy"]


def tiny_gpt2(vocab_size):
    torch.manual_seed(0)
    config = transformers.GPT2Config(
        vocab_size=vocab_size, n_embd=8, n_layer=1, n_head=1, bos_token_id=1, eos_token_id=None
    )
    return transformers.GPT2LMHeadModel(config).eval()


def written(model, config, **options):
    options = {"do_sample": True, "max_new_tokens": 40, "watermarking_config": config, **options}
    return model.generate(torch.tensor([[1, 2, 3] * 2]), **options)[0, 6:].tolist()


def test_the_hook_finds_the_models_pieces_or_says_what_to_give():
    model = tiny_gpt2(49152)
    with pytest.raises(PivotmarkError, match="tokenizer=tokenizer"):
        written(model, for_transformers(KEY))
    model.name_or_path = SMOLLM
    text = transformers.AutoTokenizer.from_pretrained(SMOLLM).decode(
        written(model, for_transformers(KEY))
    )
    assert Verifier(KEY).check(text.upper()).detected


def test_the_keys_choice_stands_when_the_draft_in_its_place_is_rejected():
    """Were each choice forgotten with the draft, the free opening would never end."""
    torch.manual_seed(0)
    processor, ids = for_transformers(KEY, WORDS).construct_processor(48), [0]
    logits = torch.tensor([[-torch.inf, *[0.0] * 7]])
    for _ in range(50):
        chosen = processor(torch.tensor([ids]), logits).argmax()
        processor(torch.tensor([[*ids, 0]]), logits)
        ids.append(int(chosen))
    assert Verifier(KEY).check("".join(WORDS[token] for token in ids)).detected


def test_an_encoder_decoder_writes_through_the_writer(tmp_path):
    torch.manual_seed(0)
    config = transformers.T5Config(
        vocab_size=32128, d_model=8, d_kv=8, d_ff=8, num_layers=1, num_heads=1
    )
    config.decoder_start_token_id = 0
    transformers.T5ForConditionalGeneration(config).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained("google-t5/t5-small").save_pretrained(tmp_path)
    answers = Writer(str(tmp_path), 0).answers(["Hi", "A longer one"], KEY, Sampling(5.0, 40))
    assert all(Verifier(KEY).check(answer.text).detected for answer in answers)


def test_a_tokenizer_in_no_known_encoding_is_refused_at_once():
    unknown = tokenizers.Tokenizer(tokenizers.models.WordLevel({"a": 0}, unk_token="a"))
    with pytest.raises(PivotmarkError, match="no known encoding"):
        for_transformers(KEY, unknown)
    with pytest.raises(PivotmarkError, match="cannot get the pieces of a ByT5Tokenizer"):
        for_transformers(KEY, transformers.ByT5Tokenizer())


def test_candidates_as_text_are_marked_and_a_piece_outside_the_list_is_kept():
    sequence = Sampler(KEY).start(seed=0)
    assert sequence.choose([" a", " b"], [0.4, 0.4], sampled=b" zebra") == b" zebra"
    text = "".join(sequence.choose(WORDS, np.ones(48) / 60, sampled=WORDS[0]) for _ in range(40))
    assert len(sequence) == 41
    assert Verifier(KEY).check(text).detected


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda s: s.start().sample(np.zeros(3)), "vocabulary=tokenizer"),
        (lambda s: s.sample(np.zeros(3), [1]), "pass a state"),
        (lambda s: s.start().choose(["a", "b"], [1]), "as many probabilities"),
        (lambda s: s.start().choose(["a", "b"], [-0.1, -2]), "logs"),
        (lambda s: s.start().choose([], []), "not all 0"),
        (lambda s: s.start().choose([1], [1]), "text or bytes"),
    ],
)
def test_misuse_names_its_cause(act, cause):
    with pytest.raises(PivotmarkError, match=cause):
        act(Sampler(KEY))
