"""Each sampler on the reference values' own random numbers, in place of a key's."""

import json
from pathlib import Path

import numpy as np
import pytest
from every_scheme import always, sample
from hypothesis import given
from hypothesis import strategies as st

from pivotmark.jit import portable
from pivotmark.randomness.native import SPLITMIX, Native, NativeLayers
from pivotmark.randomness.source import Mixer
from pivotmark.schemes import scheme_named
from pivotmark.schemes.order import quantile_in_order, token_at
from pivotmark.schemes.scheme import Step
from pivotmark.schemes.synthid import SynthId
from pivotmark.units.batch import TokenBatch

VALUES = json.loads((Path(__file__).parents[1] / "data/reference_values.json").read_text())
REFERENCE = VALUES["samplers"]
P, U = np.array(REFERENCE["P"]), np.array(REFERENCE["U"])
PLACES = (np.argsort(REFERENCE["order"]) / 3).clip(1e-9, 1 - 1e-9)
GREEN_FIRST = np.where(np.isin(range(4), REFERENCE["green"]), 0.1, 0.9)


@portable
def listed_bits(seeds, row, token):
    return seeds[row, token]


class Given(Native):
    """Every context has these uniforms."""

    mixer = Mixer(listed_bits, SPLITMIX.levels, SPLITMIX.offset, SPLITMIX.divisor)

    def __init__(self, uniforms, shared=(0.25,)):
        super().__init__(bytes(16), 1)
        self._bits, self._shared = (np.asarray(uniforms) * 2**32).astype(np.int64), shared

    def seeds(self, contexts):
        return np.tile(self._bits, (len(contexts), 1))

    def shared_uniforms(self, contexts, count):
        return np.tile(self._shared, (len(contexts), 1))


def built(name, source, **settings):
    return scheme_named(name).native(source, **settings)


def law(scheme, probabilities=P, points=1000):
    """Of the token, over an even grid of the free uniform."""
    grid = (np.arange(points) + 0.5) / points
    tokens = [sample(scheme, probabilities, [0], always(uniform)) for uniform in grid]
    return np.bincount(tokens, minlength=len(probabilities)) / points


def pivot(scheme, token):
    return scheme.evidence(TokenBatch.of([[0, token]])).pivots[0]


def test_gumbel():
    scheme, token = built("gumbel", Given(U)), REFERENCE["gumbel"]["token"]
    assert sample(scheme, P, [0], None) == token
    assert pivot(scheme, token) == pytest.approx(U[token])


def test_permute_and_flip():
    scheme, token = built("permute-flip", Given(1 - U)), REFERENCE["permute_and_flip"]["token"]
    assert sample(scheme, P, [0], None) == token
    assert 1 - pivot(scheme, token) == pytest.approx(U[token])


def test_inverse_transform():
    expected = REFERENCE["inverse_transform"]
    scheme = built("inverse", Given(PLACES, [expected["u"]]))
    assert sample(scheme, P, [0], None) == expected["token"]
    assert pivot(scheme, expected["token"]) == pytest.approx((1 - expected["d"]) ** 2)


@pytest.mark.parametrize(
    ("name", "uniforms", "shared", "settings", "expected"),
    [
        ("greenlist", GREEN_FIRST, 0, {"ratio": 0.5, "bias": 2}, REFERENCE["green_red_delta_2"]),
        ("reweight", PLACES, 0.25, {}, REFERENCE["gamma_reweight"]),
        ("reweight", 1 - PLACES, 0.75, {}, REFERENCE["gamma_reweight"]),
        ("dipmark", PLACES, 0.25, {"alpha": 0.3}, REFERENCE["dipmark_alpha_0_3"]),
        ("coupling", GREEN_FIRST, 0.3, {"ratio": 0.5}, REFERENCE["maximal_coupling"]["zeta_0_3"]),
        ("coupling", GREEN_FIRST, 0.7, {"ratio": 0.5}, REFERENCE["maximal_coupling"]["zeta_0_7"]),
    ],
)
def test_law_given_the_keyed_numbers(name, uniforms, shared, settings, expected):
    scheme = built(name, Given(uniforms, [shared]), **settings)
    assert law(scheme) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("layers", "levels", "expected"),
    [
        ([REFERENCE["synthid"]["g_layer_1"]], 2, "after_layer_1"),
        ([REFERENCE["synthid"][f"g_layer_{n}"] for n in (1, 2)], 2, "after_layer_2"),
        ([U * 256], 256, "one_layer_with_g_equal_U"),
    ],
)
def test_tournament(layers, levels, expected):
    source = NativeLayers(Given(U), len(layers), levels)
    source.layers = lambda states: np.array(layers).astype(np.uint8)
    assert law(SynthId(source)) == pytest.approx(REFERENCE["synthid"][expected], abs=1e-3)


@pytest.mark.parametrize(("uniform", "token", "p"), [(0.2, 1, 0.2), (0.4, 0, 0.6)])
def test_one_bit_is_the_two_token_example(uniform, token, p):
    scheme = built("binary", Given(U, [uniform]), bits=1)
    assert sample(scheme, [0.7, 0.3], [0], always(0.5)) == token
    assert 1 - pivot(scheme, token) == pytest.approx(p)


def test_a_bit_is_drawn_given_the_bits_before_it():
    # The low bit is 1 with chance 0.35, and then the next with chance 0.1 / 0.35 = 0.286.
    assert sample(built("binary", Given(U, [0.34, 0.28]), bits=2), P, [0], always(0.5)) == 3
    assert sample(built("binary", Given(U, [0.34, 0.29]), bits=2), P, [0], always(0.5)) == 1
    assert law(built("binary", Given(U, [0.36]), bits=1)) == pytest.approx(
        [0.5 / 0.65, 0, 0.15 / 0.65, 0], abs=1e-3
    )


@given(st.integers(1, 3000), st.floats(0, 1), st.sampled_from([4, 2**32]), st.integers(0, 99))
def test_selection_equals_a_sort(size, quantile, levels, seed):
    rng = np.random.default_rng(seed)
    places = (rng.integers(levels, size=size) + 0.5) / levels
    weights = rng.integers(1, 4, size).astype(float)  # whole, so that no sum is rounded
    order = places.argsort(kind="stable")
    passed = weights[order].cumsum().searchsorted(quantile * weights.sum(), "right")
    assert quantile_in_order(places, weights, quantile)[0] == order[min(passed, len(order) - 1)]


def test_leaving_out_unlikely_tokens_never_changes_the_choice():
    """They weigh as much as is allowed, and the quantiles crowd around the likely ones' edges."""
    source, rng = Native(bytes(16), 1), np.random.default_rng(0)
    logits = np.full(2000, np.log(9.9e-4 / 2000))
    logits[:3] = 0, -1, -2
    weights, tokens = np.exp(logits), np.arange(2000, dtype=np.uint32)
    winners = []
    for context in np.arange(600, dtype=np.uint32).reshape(-1, 1, 1):
        places = source.uniforms(context, tokens[None])[0]
        edge = weights[places < places[rng.integers(3)]].sum() / weights.sum()
        quantile = abs(edge + rng.normal(0, 6e-4))
        winners.append(token_at(Step(logits, 0, context, rng), source.uniforms, quantile))
        assert winners[-1] == quantile_in_order(places, weights, quantile)[0]
    assert 50 < np.count_nonzero(np.array(winners) > 2) < 550
