"""The mark inside `model.generate`, and round trips with transformers' own watermarks."""

import numpy as np
import pytest
import torch
import transformers
from marking import SMOLLM, marked_ids, numbered_key

from pivotmark import Key, PivotmarkError, Verifier, for_transformers

PROMPTS = torch.tensor([[0, 0, 0, 5, 6], [7, 8, 9, 10, 11]])
INPUTS = {"input_ids": PROMPTS, "attention_mask": (PROMPTS > 0).long(), "pad_token_id": 0}


def tiny_model(vocab_size=49152, dtype=torch.float32):
    torch.manual_seed(0)
    config = transformers.GPT2Config(
        vocab_size=vocab_size, n_embd=8, n_layer=1, n_head=1, bos_token_id=1, eos_token_id=None
    )
    return transformers.GPT2LMHeadModel(config).to(dtype).eval()


def written(model, config, length=60, **options):
    options = {"do_sample": True, "max_new_tokens": length, **INPUTS, **options}
    return model.generate(watermarking_config=config, **options)[:, PROMPTS.shape[1] :].tolist()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_padded_batches_are_marked_call_after_call(key, dtype):
    model, config = tiny_model(dtype=dtype), for_transformers(key)
    first = written(model, config, 30, temperature=0.7, top_k=20, top_p=0.9)
    second = written(model, config, 30, num_return_sequences=2)
    assert all(result.detected for result in Verifier(key).check_many(first + second))
    assert not any(r.detected for r in Verifier(numbered_key(1)).check_many(first + second))
    assert len({tuple(row) for row in first + second}) == 6


def test_the_mark_comes_after_temperature_and_truncation(key):
    def fixed(ids, scores):
        scores = torch.full_like(scores, -torch.inf)
        scores[:, :4] = torch.tensor([0.5, 0.3, 0.15, 0.05]).log()
        return scores

    model, keyed = tiny_model(16), []
    for number in range(150):
        options = {"temperature": 0.5, "top_k": 2, "logits_processor": [fixed]}
        keyed += [
            row[12:]
            for row in written(model, for_transformers(numbered_key(number)), 16, **options)
        ]
    assert np.bincount(np.ravel(keyed), minlength=4) / 1200 == pytest.approx(
        [0.735, 0.265, 0, 0], abs=0.04
    )


def test_a_streamer_gets_the_marked_tokens_and_a_seed_repeats_them(key):
    class Streamer(list):
        put = list.append

        def end(self):
            self.pop(0)

    model, streamer = tiny_model(), Streamer()
    torch.manual_seed(3)
    rows = written(model, for_transformers(key), 25, streamer=streamer)
    torch.manual_seed(3)
    assert torch.stack(streamer).T.tolist() == rows == written(model, for_transformers(key), 25)


@pytest.mark.parametrize("options", [{"do_sample": False}, {"top_k": 1}, {"num_beams": 2}])
def test_decoding_that_cannot_carry_a_mark_is_refused(key, options):
    with pytest.raises(PivotmarkError, match=r"greedy|beam"):
        written(tiny_model(16), for_transformers(key), **options)


def test_a_generation_config_prints_and_saves_no_secret(key):
    config = transformers.GenerationConfig(
        do_sample=True, watermarking_config=for_transformers(key)
    )
    shown = repr(config) + config.to_json_string() + repr(config.to_dict())
    assert key.id in shown
    assert "0a0b0c0d" not in shown


@pytest.mark.parametrize("settings", [{}, {"seeding_scheme": "selfhash", "context_width": 3}])
def test_green_list_round_trip(settings):
    key = Key.from_engine("transformers-greenlist", settings, tokenizer=SMOLLM, device="cpu")
    model, config = tiny_model(), transformers.WatermarkingConfig(**key.export(key.format))
    theirs = written(model, config, top_k=40)
    assert all(result.detected for result in Verifier(key).check_many(theirs))
    detector = transformers.WatermarkDetector(model.config, "cpu", config)
    ours = torch.tensor(written(model, for_transformers(key), 80, top_k=40))
    assert detector(ours).all()


def test_synthid_round_trip():
    settings = {"keys": list(range(100, 3100, 100)), "ngram_len": 5}
    key = Key.from_engine("transformers-synthid", settings, tokenizer=SMOLLM, device="cpu")
    config = transformers.SynthIDTextWatermarkingConfig(**key.export(key.format))
    assert all(
        result.detected for result in Verifier(key).check_many(written(tiny_model(), config, 30))
    )
    values = config.construct_processor(49152, "cpu").compute_g_values(
        torch.tensor([marked_ids(key, 100)])
    )
    assert values.float().mean() > 0.5 + 6 * 0.5 / values.numel() ** 0.5
