import numpy as np
import pytest
import torch
from marking import SMOLLM, marked_ids

from pivotmark import Key, PivotmarkError, Verifier
from pivotmark.keys.engines import ENGINES
from pivotmark.randomness.torch_generator import coin_table


def imported(engine, settings, device="cpu"):
    return Key.from_engine(engine, settings, tokenizer=SMOLLM, device=device)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_fresh_key_survives_export_and_a_file(engine, tmp_path):
    key = Key.new(SMOLLM, engine=engine, device="cpu")
    key.save(tmp_path / "key.json")
    ids = marked_ids(key, 40)
    twins = (key, imported(engine, key.export(engine)), Key.load(tmp_path / "key.json"))
    first, *others = (Verifier(twin).evidence([ids]).pivots.tolist() for twin in twins)
    assert others == [first, first]
    assert not any("published" in caution for caution in key.cautions())


@pytest.mark.parametrize(
    ("engine", "settings", "cause"),
    [
        ("vlm", {}, "did you mean 'vllm'"),
        ("vllm", {"key": 987654321, "context_widht": 4}, "did you mean 'context_width'"),
        ("vllm", {}, "'key' is missing"),
        ("vllm", {"key": "987654321"}, "an integer"),
        ("vllm", {"key": 987654321.0}, "an integer"),
        ("vllm", {"key": 987654321, "key_file": "x"}, "not both"),
        ("vllm", {"key_file": "/nonexistent"}, "key_file"),
        ("sglang", {"key": 987654321}, "hexadecimal"),
        ("tensorrt-llm", {"key": 987654321, "algorithm": "dual_key_gumbel"}, "gumbel_dual_key"),
        ("textseal", {"watermark_type": "greenlist"}, "gumbelmax"),
        ("transformers-greenlist", {"greenlist_ratio": 1}, "strictly between"),
        ("transformers-synthid", {"keys": [987654321]}, "'ngram_len' is missing"),
        ("sglang-synthid", {"keys": [987654321, None]}, "a list"),
    ],
)
def test_bad_settings_are_named_and_never_quoted(engine, settings, cause):
    with pytest.raises(PivotmarkError, match=cause) as caught:
        imported(engine, settings)
    assert "987654321" not in str(caught.value)


def test_missing_settings_take_the_engines_defaults(tmp_path):
    assert imported("transformers-greenlist", {}).export("transformers-greenlist") == {
        "greenlist_ratio": 0.25, "bias": 2.0, "hashing_key": 15485863,
        "seeding_scheme": "lefthash", "context_width": 1,
    }  # fmt: skip
    (tmp_path / "secret").write_text("123\n")
    assert imported("vllm", {"key_file": str(tmp_path / "secret")}).export("vllm")["key"] == 123


@pytest.mark.parametrize(
    ("engine", "settings", "caution"),
    [
        ("textseal", {}, "published"),
        ("transformers-greenlist", {}, "published"),
        ("deepmind-synthid", {}, "published"),
        ("vllm", {"key": 20270101}, "guess"),
        ("sglang", {"key": "feba03520d589a58"}, "32 bits"),
        ("transformers-synthid", {"keys": [2**60 + 1], "ngram_len": 5}, "guess"),
    ],
)
def test_weak_secrets_are_pointed_out(engine, settings, caution):
    assert caution in imported(engine, settings).cautions()[0]


def test_a_long_secret_draws_no_caution():
    assert imported("vllm", {"key": 2**63 + 12345}).cautions() == []


def test_a_key_exports_only_to_its_own_engine(key):
    with pytest.raises(PivotmarkError, match="key new --engine vllm"):
        key.export("vllm")


def test_the_device_is_required_where_it_matters_and_stated():
    with pytest.raises(PivotmarkError, match="--device"):
        imported("transformers-greenlist", {}, device=None)
    assert imported("deepmind-synthid", {}, device=None).device is None
    assert Verifier(imported("transformers-greenlist", {})).check("Some text.").device == "cpu"


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_cuda_numbers_are_never_replaced_by_a_cpus():
    with pytest.raises(PivotmarkError, match="CUDA"):
        imported("transformers-synthid", {"keys": [1, 2], "ngram_len": 5}, "cuda")
    with pytest.raises(PivotmarkError, match="CUDA"):
        Verifier(imported("transformers-greenlist", {}, "cuda")).check("Some text to check.")


def test_a_table_in_the_key_needs_no_device():
    settings = {"keys": list(range(7, 300, 10)), "ngram_len": 5}
    ids = marked_ids(imported("transformers-synthid", settings | {"sampling_table_seed": 9}), 100)
    table = np.packbits(coin_table(9, 65536)).tobytes().hex()
    result = Verifier(
        imported("transformers-synthid", settings | {"sampling_table": table}, "cuda")
    ).check(ids)
    assert (result.verdict, result.device) == ("detected", "cuda")
