"""Every engine's format holds its level on repetitive text, and finds its own mark."""

import random

import numpy as np
import pytest
from marking import SMOLLM, marked_ids
from scipy import stats

from pivotmark import Key, Verifier
from pivotmark.randomness.torch_generator import (
    MersenneShuffles,
    TorchShuffles,
    coin_table,
    device_coin_table,
)


def layers(rng):
    return {"keys": [rng.getrandbits(60) for _ in range(30)], "ngram_len": 5}


def green(rng):
    return {"hashing_key": rng.getrandbits(60), "vocab_size": 1000}


FORMATS = {
    "vllm": lambda rng: {"key": rng.getrandbits(64)},
    "vllm dual": lambda rng: {"key": rng.getrandbits(64), "algorithm": "dual_key_gumbel"},
    "sglang": lambda rng: {"key": rng.randbytes(8).hex()},
    "sglang dual": lambda rng: {"key": rng.randbytes(8).hex(), "key_b": rng.randbytes(8).hex()},
    "tensorrt-llm": lambda rng: {"key": rng.getrandbits(64)},
    "tensorrt-llm dual": lambda rng: {"key": rng.getrandbits(64), "algorithm": "gumbel_dual_key"},
    "textseal": lambda rng: {"secret_key": rng.getrandbits(62), "ngram": 3},
    "textseal dual": lambda rng: {"secret_key": rng.getrandbits(62), "watermark_type": "textseal"},
    "transformers-greenlist": green,
    "transformers-greenlist selfhash": lambda rng: (
        green(rng) | {"seeding_scheme": "selfhash", "context_width": 2}
    ),
    "transformers-synthid": lambda rng: layers(rng) | {"sampling_table_size": 4096},
    "transformers-synthid odd table": lambda rng: layers(rng) | {"sampling_table_size": 1000},
    "deepmind-synthid": layers,
    "sglang-synthid twin layers": lambda rng: {"keys": [rng.getrandbits(60) for _ in range(5)] * 6},
}


def key_of(name, seed):
    settings = FORMATS[name](random.Random(seed))
    return Key.from_engine(name.split()[0], settings, tokenizer=SMOLLM, device="cpu")


@pytest.mark.parametrize("name", FORMATS)
def test_pvalues_over_keys_are_valid_on_repetitive_text(name):
    rng = np.random.default_rng(0)
    template = rng.integers(0, 1000, 12)
    invoices = np.concatenate([np.append(template, rng.integers(0, 40, 3)) for _ in range(100)])
    keys = [key_of(name, seed) for seed in range(100)]
    for test in ("ars", "auto"):
        found = 10 ** np.array([Verifier(k, test=test).check(invoices).log10_pvalue for k in keys])
        assert stats.kstest(found, "uniform", alternative="greater").pvalue > 1e-3
        assert found.min() > 1e-4


@pytest.mark.parametrize("name", FORMATS)
def test_pivots_of_a_long_document_are_uniform(name):
    ids = np.minimum(np.random.default_rng(1).zipf(1.2, 200_000), 999)
    pivots = Verifier(key_of(name, 0)).evidence([ids]).pivots
    assert len(pivots) >= 1000
    assert stats.kstest(pivots, "uniform").pvalue > 1e-3


@pytest.mark.parametrize("name", FORMATS)
def test_its_own_mark_is_found_and_no_other(name):
    ids = marked_ids(key_of(name, 0), 250)
    assert Verifier(key_of(name, 0)).check(ids).detected
    assert not Verifier(key_of(name, 1)).check(ids).detected


def test_consecutive_layer_keys_that_fill_the_table_stay_calibrated():
    ids = np.random.default_rng(2).integers(0, 49152, 400_000)
    for start in range(0, 500, 100):
        settings = {"keys": list(range(start, start + 30)), "ngram_len": 5}
        key = Key.from_engine("transformers-synthid", settings, tokenizer=SMOLLM, device="cpu")
        result = Verifier(key).check(ids)
        assert result.scored_tokens > 5 * 65536  # every entry counts several times
        assert result.log10_pvalue > -2


@pytest.mark.parametrize(("size", "head"), [(2, 1), (1000, 250), (1000, 999), (50257, 12564)])
def test_shuffles_equal_torchs(size, head):
    rng = np.random.default_rng(size)
    seeds = np.append(rng.integers(-(2**63), 2**63, 20).repeat(5), [7] * 100)
    tokens = rng.integers(0, size + 1, len(seeds)).astype(np.uint32)
    ours, torchs = MersenneShuffles(size, head), TorchShuffles(size, head, "cpu")
    assert ours.contain(seeds, tokens).tolist() == torchs.contain(seeds, tokens).tolist()
    assert ours.first(12345).tolist() == torchs.first(12345).tolist()
    assert coin_table(size, size).tolist() == device_coin_table(size, size, "cpu").tolist()
