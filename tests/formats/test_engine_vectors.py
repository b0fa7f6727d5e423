"""Every engine's golden cases: per-token values bit for bit, sampled tokens and exact p-values."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch

from pivotmark import Key, Sampler
from pivotmark.generate.device_logits import DeviceLogits
from pivotmark.randomness.steps import PADDING
from pivotmark.schemes.scheme import Step
from pivotmark.stats.testing.registry import resolve
from pivotmark.units.batch import TokenBatch

FILES = [
    json.loads(p.read_text()) for p in sorted(Path(__file__).parents[1].glob("data/vectors/*"))
]

UNSTATED = (None, "-", ".")
STOCK_RULE_DIFFERS = (
    "repeats_counted",
    "repeats_none",
    "history_11",
    "history_12",
    "over_4096_contexts",
)


def cases(kind):
    return [
        pytest.param(
            file["format"].replace("_", "-"), case, id=f"{file['format']}-{case.get('name')}"
        )
        for file in FILES
        for case in file[kind]
    ]


def key_of(engine, settings):
    return Key.from_engine(engine, settings, tokenizer="gpt2", device="cpu")


def per_token(scheme, contexts, tokens):
    source = scheme.source
    if scheme.name == "greenlist":
        return {"green": source.green(contexts, tokens).tolist()}
    if scheme.name == "synthid":
        layers = source.layers(source.states(source.seeds(contexts), tokens)).T.tolist()
        return {"g": [sum(bit << layer for layer, bit in enumerate(row)) for row in layers]}
    sources = {"u": source, "u_b": getattr(scheme, "source_b", None)}
    return {name: s.uniforms(contexts, tokens).tolist() for name, s in sources.items() if s}


def states_values(case):
    values = (value for name in ("u", "g", "green") for value in case["expected"].get(name, ()))
    return any(value not in UNSTATED for value in values)


WITH_VALUES = [c for c in cases("cases") if states_values(c.values[1])]
(LONG,) = (c for c in cases("cases") if c.values[1]["name"] == "over_4096_contexts")
SHORT = [c for c in cases("cases") if c not in WITH_VALUES and c != LONG]


@pytest.mark.parametrize(("engine", "case"), SHORT)
def test_what_is_too_short_for_the_engine_is_not_scored(engine, case):
    expected, key = case["expected"], key_of(engine, case["settings"])
    assert expected.get("error") == "too_short" or expected["num_scored"] == 0
    # A selfhash window ends in its own token, so these four tokens fill one.
    whole_windows = int(case["name"] == "selfhash_too_short")
    assert len(key.scheme.evidence(TokenBatch.of([case["token_ids"]])).pivots) == whole_windows


@pytest.mark.parametrize(("engine", "case"), [LONG])
def test_the_contexts_that_sglang_scores_before_it_stops(engine, case):
    evidence = key_of(engine, case["settings"]).scheme.evidence(TokenBatch.of([case["token_ids"]]))
    scored, score = case["expected"]["num_scored"], case["expected"]["score"]
    assert len(evidence.pivots) > scored
    assert -np.log1p(-evidence.pivots[:scored]).sum() == pytest.approx(score, rel=1e-9)


@pytest.mark.parametrize(("engine", "case"), WITH_VALUES)
def test_per_token_values(engine, case):
    scheme, expected = key_of(engine, case["settings"]).scheme, dict(case["expected"])
    if "uses_key_a" in expected:
        choices = zip(expected["uses_key_a"], expected["u"], expected["u_b"], strict=True)
        expected["u"] = [a if uses_a in (1, "1") else b for uses_a, a, b in choices]
    width = scheme.source.width
    padding = [0 if engine == "sglang-synthid" else PADDING] * width
    before = padding + (case["prompt_ids"] or [])
    ids = np.array(before + case["token_ids"], np.uint32)
    contexts = np.array([ids[at - width : at] for at in range(len(before), len(ids))], np.uint32)
    found = per_token(scheme, contexts.reshape(len(case["token_ids"]), width), ids[len(before) :])
    # SGLang shortens the context after a short prompt; a verifier without the prompt skips those.
    skipped = width - 1 if (engine, case["name"]) == ("sglang", "short_prompt") else 0
    for name, values in found.items():
        pairs = list(zip(expected.get(name, ()), values, strict=name in expected))[skipped:]
        stated = [(want, got) for want, got in pairs if want not in UNSTATED]
        assert all((int(want) if isinstance(want, str) else want) == got for want, got in stated)
        assert stated


def is_comparable(engine, case):
    """Whether the stock p-value is exact and its rule, without a prompt, counts no repeat."""
    settings = case["settings"]
    blend = settings.get("alpha", 0) if engine == "vllm" else settings.get("mixing_alpha", 0)
    return (
        engine in ("vllm", "sglang", "tensorrt-llm", "textseal")
        and case["prompt_ids"] is None
        and case["expected"].get("p_value") is not None
        and blend in (0, 0.5, 1)
        and case["name"] not in STOCK_RULE_DIFFERS
    )


@pytest.mark.parametrize(
    ("engine", "case"), [c for c in cases("cases") if is_comparable(*c.values)]
)
def test_ars_gives_the_stock_pvalue(engine, case):
    evidence = key_of(engine, case["settings"]).scheme.evidence(TokenBatch.of([case["token_ids"]]))
    scored = [at for at, flag in enumerate(case["expected"]["scored"]) if flag == "1"]
    assert evidence.positions.tolist() == scored
    found = math.exp(resolve("ars")(evidence).log_pvalue[0])
    tolerance = 1e-4 if engine == "textseal" else 1e-7
    assert found == pytest.approx(case["expected"]["p_value"], rel=tolerance, abs=0)


@pytest.mark.parametrize(("engine", "case"), cases("sampler_cases"))
def test_samplers(engine, case):
    key, expected = key_of(engine, case["settings"]), case["expected"]
    with np.errstate(divide="ignore"):
        logits = np.log(case["probs"])
    context = np.array([case["context"]], np.uint32)[:, -key.scheme.source.width :]
    rng = np.random.default_rng(0)
    if "token" in expected:
        assert Sampler(key).sample(logits[None], [case["context"]])[0] == expected["token"]
        on_device = DeviceLogits(torch.tensor(logits[None]), key.scheme.as_race()).sample(
            [context], rng
        )
        assert on_device[0] == expected["token"]
    elif "boosted" in expected:
        boosted = key.scheme.source.boosted(
            context, logits, np.arange(len(logits), dtype=np.uint32)
        )
        assert np.flatnonzero(boosted).tolist() == sorted(expected["boosted"])
    else:
        tokens, probabilities = key.scheme.law(Step(logits, logits.argmax(), context, rng))
        law = np.bincount(tokens, probabilities, len(logits))
        assert law == pytest.approx(expected["probs"], abs=1e-4)


@pytest.mark.parametrize(("settings", "entrants"), [({}, 1024), ({"num_candidates": 7}, 7)])
def test_only_sglangs_candidates_enter_the_tournament(settings, entrants):
    rng = np.random.default_rng(0)
    logits, context = rng.normal(size=5000), np.array([[1, 2, 3, 4]], np.uint32)
    likeliest = np.argsort(logits)[-entrants:]
    scheme = key_of("sglang-synthid", {"keys": [5, 6, 7], **settings}).scheme
    tokens, law = scheme.law(Step(logits, logits.argmax(), context, rng))
    assert tokens.tolist() == sorted(likeliest)

    cut = np.where(np.isin(np.arange(5000), likeliest), logits, -np.inf)
    uncut = key_of("deepmind-synthid", {"keys": [5, 6, 7]}).scheme
    assert law == pytest.approx(uncut.law(Step(cut, cut.argmax(), context, rng))[1])
