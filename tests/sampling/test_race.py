"""The pruned race picks exactly what the full argmax picks, on the host and on the torch path."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from marking import SMOLLM, numbered_key

from pivotmark import Key, Sampler
from pivotmark.generate.device_logits import DeviceLogits

ENGINES = {
    "vllm": {"key": 2**63 + 5},
    "sglang": {"key": "c0ffee", "key_b": "beef"},
    "tensorrt-llm": {"key": 77},
    "textseal": {"secret_key": 9, "ngram": 4},
}
KEYS = [numbered_key(0), *(Key.from_engine(e, s, tokenizer=SMOLLM) for e, s in ENGINES.items())]


def full_argmax(key, logits, context):
    tokens = np.arange(len(logits), dtype=np.uint32)
    uniforms = key.scheme.source.uniforms(context.repeat(len(logits), 0), tokens)
    with np.errstate(divide="ignore"):
        scores = np.maximum(logits.astype(float) - np.log(-np.log(uniforms)), -1e300)
    return np.where(np.isfinite(logits), scores, -np.inf).argmax()


@pytest.mark.parametrize("key", KEYS, ids=lambda key: key.format)
@settings(max_examples=60)
@given(
    size=st.sampled_from([1, 2, 127, 128, 129, 5000, 50257]),
    spread=st.sampled_from([0, 0.01, 1, 4, 30]),
    shift=st.sampled_from([0, -500, 1e4]),
    cut=st.sampled_from([0, 0.5, 0.999]),
    seed=st.integers(0, 2**32),
)
def test_same_token_as_the_full_argmax(key, size, spread, shift, cut, seed):
    rng = np.random.default_rng(seed)
    logits = rng.normal(shift, spread, size).astype(np.float32)
    logits[1:][rng.random(size - 1) < cut] = -np.inf
    context = rng.integers(0, 50000, (1, 4)).astype(np.uint32)
    expected = full_argmax(key, logits, context)
    assert Sampler(key).sample(logits[None], context)[0] == expected
    assert (
        DeviceLogits(torch.tensor(logits[None]), key.scheme.as_race()).sample([context], rng)[0]
        == expected
    )


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_torch_path_agrees_on_mixed_batches(key, dtype):
    logits = (3 * torch.randn(12, 3000, generator=torch.Generator().manual_seed(0))).to(dtype)
    ids = np.arange(48, dtype=np.uint32).reshape(12, 4)
    contexts = [None if row % 3 == 0 else ids[row : row + 1] for row in range(12)]
    host = Sampler(key).sample(logits, torch.tensor(ids.astype(np.int64)))
    device = DeviceLogits(logits, key.scheme.as_race()).sample(contexts, np.random.default_rng(0))
    keyed = [row for row in range(12) if row % 3]
    assert host.dtype == torch.long
    assert host[keyed].tolist() == [device[row] for row in keyed]


def test_free_steps_on_the_torch_path_follow_the_distribution(key):
    logits = torch.tensor([0.5, 0.3, 0.2, 0.0]).log().repeat(6000, 1)
    tokens = DeviceLogits(logits, key.scheme.as_race()).sample(
        [None] * 6000, np.random.default_rng(0)
    )
    assert np.bincount(tokens, minlength=4) / 6000 == pytest.approx([0.5, 0.3, 0.2, 0], abs=0.02)
