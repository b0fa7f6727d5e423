"""Every way of calling transformers is marked, or refused before any text."""

import io
import pickle

import pytest
import torch
import transformers
from marking import SMOLLM

from pivotmark import PivotmarkError, Verifier, for_transformers
from pivotmark.errors import UnmarkedWarning

PROMPT = torch.tensor([[1, 2, 3, 4, 5, 6, 7, 8, 9] * 2])
SECRET = "0a0b0c0d"


def tiny(seed=0, vocab_size=64):
    torch.manual_seed(seed)
    config = transformers.LlamaConfig(
        vocab_size=vocab_size,
        hidden_size=8,
        intermediate_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        eos_token_id=None,
    )
    return transformers.LlamaForCausalLM(config).eval()


def written(model, length, **options):
    output = model.generate(PROMPT, do_sample=True, max_new_tokens=length, **options)
    return output[0, PROMPT.shape[1] :].tolist()


def drafting(way):
    if way == "lookup":
        return {"prompt_lookup_num_tokens": 4}
    assistant = tiny(1)
    assistant.generation_config.num_assistant_tokens = 3
    return {"assistant_model": assistant}


@pytest.mark.parametrize("way", ["lookup", "assistant"])
def test_drafted_answers_are_marked(key, way):
    ids = written(tiny(), 40, watermarking_config=for_transformers(key), **drafting(way))
    assert Verifier(key).check(ids).detected


@pytest.mark.parametrize("way", ["lookup", "assistant"])
def test_rejected_drafts_do_not_use_up_the_free_opening(key, way):
    def certain_at_first(ids, scores):
        """Only the model's own scores are narrowed, so a draft is full of surprises."""
        step = ids.shape[1] - PROMPT.shape[1]
        if step >= 5 or not torch.allclose(scores, model(ids).logits[:, -1], atol=1e-5):
            return scores
        return torch.where(torch.arange(64) == step + 1, 0, -torch.inf)[None]

    model, options = tiny(), drafting(way) | {"watermarking_config": for_transformers(key)}
    answers = {
        tuple(written(model, 7, logits_processor=[certain_at_first], **options)) for _ in range(6)
    }
    assert {answer[:5] for answer in answers} == {(1, 2, 3, 4, 5)}
    assert len(answers) >= 5


def test_drafts_from_the_prompt_are_still_accepted(key):
    model, passes = tiny(), []
    model.register_forward_hook(lambda *_: passes.append(1))

    def copying(ids, scores):
        return scores + 50 * (torch.arange(64) == ids[0, -1] % 9 + 1)

    options = {"watermarking_config": for_transformers(key), "logits_processor": [copying]}
    written(model, 20, **options, **drafting("lookup"))
    assert len(passes) <= 6


def test_an_encoder_decoder_is_marked(key):
    config = transformers.T5Config(
        vocab_size=64, d_model=8, d_kv=8, d_ff=8, num_layers=1, num_heads=1, eos_token_id=None
    )
    torch.manual_seed(0)
    output = (
        transformers.T5ForConditionalGeneration(config)
        .eval()
        .generate(
            PROMPT,
            do_sample=True,
            temperature=5.0,
            max_new_tokens=40,
            num_return_sequences=2,
            decoder_start_token_id=0,
            watermarking_config=for_transformers(key),
        )
    )
    assert all(result.detected for result in Verifier(key).check_many(output[:, 1:].tolist()))


def test_continuous_batching_is_refused_and_the_model_still_works(key):
    model = tiny()
    config = transformers.GenerationConfig(
        do_sample=True, max_new_tokens=4, watermarking_config=for_transformers(key)
    )
    with pytest.raises(PivotmarkError, match="continuous batching"):
        model.generate_batch([[1, 2, 3]], generation_config=config)
    assert len(written(model, 4)) == 4


def test_an_assistant_that_would_overrule_the_key_is_refused(key):
    options = {"watermarking_config": for_transformers(key), "assistant_model": tiny(1)}
    with pytest.raises(PivotmarkError, match="assistant_ensemble_weight"):
        written(tiny(), 4, assistant_ensemble_weight=0.5, **options)


def test_a_model_with_another_tokenizer_is_refused(key):
    model = tiny()
    model.name_or_path = SMOLLM
    written(model, 2, watermarking_config=for_transformers(key))
    model.name_or_path = "openai-community/gpt2"
    with pytest.raises(PivotmarkError, match="differs from the one that the key was made for"):
        written(model, 2, watermarking_config=for_transformers(key))


def test_the_guard_against_greedy_decoding_rests_on_no_name(key):
    space = {"__name__": "transformers.renamed"}
    exec("def build(other): return other.watermarking_config.construct_processor(9)", space)
    with pytest.raises(PivotmarkError, match="greedy"):
        space["build"](transformers.GenerationConfig(watermarking_config=for_transformers(key)))


def test_an_answer_without_choice_is_not_written_in_silence(key):
    with pytest.warns(UnmarkedWarning, match="almost no choice"):
        written(tiny(), 40, top_p=0.01, watermarking_config=for_transformers(key))


def test_a_saved_model_loads_holds_no_secret_and_writes_only_with_a_key_again(key, tmp_path):
    model, pickled = tiny(), io.BytesIO()
    model.generation_config.do_sample = True
    model.generation_config.watermarking_config = for_transformers(key)
    model.save_pretrained(tmp_path)
    torch.save(model, pickled)
    saved = pickled.getvalue() + (tmp_path / "generation_config.json").read_bytes()
    assert SECRET.encode() not in saved
    assert bytes.fromhex(SECRET) not in saved
    assert Verifier(key).check(written(model, 30)).detected

    with pytest.raises(PivotmarkError, match="saved without its key"):
        written(pickle.loads(pickle.dumps(model)), 4)
    loaded = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    with pytest.raises(RuntimeError):
        written(loaded, 4)
    ids = written(loaded, 30, watermarking_config=for_transformers(key))
    assert Verifier(key).check(ids).detected
