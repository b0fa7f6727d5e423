import json
import math
import pickle

import numpy as np
import pytest
from marking import SMOLLM, marked_ids, marked_words, numbered_key
from scipy import stats

from pivotmark import PivotmarkError, Sampler, Verifier
from pivotmark.randomness.native import SPLITMIX
from pivotmark.schemes.payload_code import levels_of, payload_seeds
from pivotmark.schemes.payload_search import read


def payload_key(bits=16, number=0):
    return numbered_key(number, "payload", payload_bits=bits)


def unmarked_ids(length, seed=0):
    return np.random.default_rng(seed).integers(0, 49152, length).tolist()


def simulated(rng, bits, payloads, chances):
    """Documents whose step t carries payloads[d, t], read back with their error bounds."""
    seeds = rng.integers(-(2**63), 2**63, payloads.size)
    racing = payload_seeds(seeds, levels_of(seeds, bits), payloads.ravel())
    rivals = np.tile(np.arange(len(chances)), (len(seeds), 1))
    tokens = (np.log(SPLITMIX.to_uniforms(SPLITMIX.draw(racing, rivals))) / chances).argmax(1)
    bounds = np.arange(len(payloads) + 1) * payloads.shape[1]
    _, found = read(seeds, tokens.astype(np.uint32), bounds, bits)
    return np.array([p.value for p in found]), np.array([p.log10_error for p in found])


@pytest.mark.parametrize(
    ("bits", "value"), [(1, 0), (8, 255), (12, 4000), (16, 0), (32, 3_000_000_001), (64, 2**64 - 1)]
)
def test_the_value_comes_back(bits, value):
    key = payload_key(bits)
    result = Verifier(key).check(marked_ids(key.with_payload(value), 200))
    assert result.detected
    assert result.to_dict()["payload"] == value
    assert result.to_dict()["payload_log10_error"] < -10


def test_a_verifier_reads_the_text_and_not_its_own_key_s_payload():
    key = payload_key()
    text = marked_words(key.with_payload(4711), 150)
    assert Verifier(key.with_payload(5)).check(text).payload.value == 4711


def test_a_passage_in_a_long_text_is_found_and_read():
    key = payload_key(32)
    passage = marked_ids(key.with_payload(123_456_789), 150)
    result = Verifier(key).check(unmarked_ids(60_000) + passage + unmarked_ids(40_000, 1))
    assert result.payload.value == 123_456_789
    ((start, end),) = [(p.start, p.end) for p in result.passages]
    assert (start, end) == pytest.approx((60_000, 60_150), abs=15)


def test_a_long_faint_mark_is_read():
    values, errors = simulated(
        np.random.default_rng(0), 16, np.full((5, 24_000), 777), [0.98, 0.02]
    )
    assert values.tolist() == [777] * 5
    assert errors.max() < -3


def test_documents_in_a_batch_keep_their_own_payloads():
    key = payload_key()
    texts = [marked_ids(key.with_payload(1), 100), [], [7, 8], unmarked_ids(100)]
    results = Verifier(key).check_many([*texts, marked_ids(key.with_payload(257), 100)])
    assert [r.payload and r.payload.value for r in results] == [1, None, None, None, 257]


def test_the_error_bound_pays_for_other_keys():
    key = payload_key()
    ids = marked_ids(key.with_payload(7), 100)
    alone, among_two = (Verifier(keys).check(ids).payload for keys in (key, [key, numbered_key(9)]))
    assert among_two.value == 7
    assert among_two.log10_error == pytest.approx(alone.log10_error + math.log10(2))


def test_an_unsure_payload_is_left_out():
    key = payload_key()
    ids = np.array(marked_ids(key.with_payload(9), 200))
    # Only the first level's steps survive, each after its own context.
    seeds = key.scheme.source.seeds(
        np.lib.stride_tricks.sliding_window_view(ids, 4)[:-1].astype(np.uint32)
    )
    kept = [ids[at : at + 5] for at in np.flatnonzero(levels_of(seeds[:, 0], 16) == 0)[::3]]
    result = Verifier(key).check(np.concatenate(kept))
    assert result.detected
    assert "payload" not in result.to_dict()


@pytest.mark.parametrize("bits", [4, 16, 32])
@pytest.mark.parametrize("test", ["auto", "ars"])
def test_p_values_pay_for_the_search(bits, test):
    verifier = Verifier(payload_key(bits), test=test)
    results = verifier.check_many([unmarked_ids(60, seed) for seed in range(500)])
    alarms = sum(result.log10_pvalue <= math.log10(0.05) for result in results)
    assert alarms <= stats.binom.isf(1e-3, 500, 0.05)
    assert not any(result.payload for result in results)


@pytest.mark.parametrize("bits", [8, 16, 24])
def test_the_error_bound_holds_where_the_mark_is_too_weak_to_read(bits):
    rng = np.random.default_rng(bits)
    written = rng.integers(0, 2**bits, (2000, 1))
    values, errors = simulated(rng, bits, written.repeat(40, 1), [0.9, 0.1])
    wrong = values != written[:, 0]
    assert wrong.mean() > 0.5
    for level in (0.2, 0.02):
        assert (wrong & (errors <= math.log10(level))).sum() <= stats.binom.isf(1e-3, 2000, level)


@pytest.mark.parametrize("bits", [16, 32])
@pytest.mark.parametrize("stretch", [1, 60])
def test_a_splice_of_two_payloads_gives_one_of_them(bits, stretch):
    rng = np.random.default_rng(bits + stretch)
    pairs = rng.integers(0, 2**bits, (300, 2))
    pairs[::2, 1] = pairs[::2, 0] ^ 1 << bits - 1  # these differ in the last byte alone
    values, errors = simulated(rng, bits, pairs[:, np.arange(120) // stretch % 2], [1 / 16] * 16)
    sure = errors <= -3
    assert sure.mean() > 0.7
    assert (values[:, None] == pairs).any(1)[sure].all()


def test_each_token_keeps_its_distribution():
    chances = np.array([0.5, 0.3, 0.15, 0.05])
    contexts = np.random.default_rng(0).integers(0, 49152, (8000, 4))
    logits = np.tile(np.log(chances), (len(contexts), 1))
    one, other = (Sampler(payload_key().with_payload(v)).sample(logits, contexts) for v in (0, 1))
    # The joint table shows each value's law, and that neighbouring values are independent.
    counts = np.bincount(4 * one + other, minlength=16)
    assert stats.chisquare(counts, len(contexts) * np.outer(chances, chances).ravel()).pvalue > 1e-3


def test_the_race_in_torch_picks_the_same_tokens():
    torch = pytest.importorskip("torch")
    from pivotmark.generate.device_logits import DeviceLogits

    key, rng = payload_key(32).with_payload(2**32 - 1), np.random.default_rng(0)
    logits, contexts = rng.normal(0, 2, (50, 300)), rng.integers(0, 300, (50, 4)).astype(np.uint32)
    tokens = DeviceLogits(torch.from_numpy(logits), key.scheme.as_race()).sample(
        list(contexts[:, None]), rng
    )
    assert tokens == Sampler(key).sample(logits, contexts).tolist()


def test_a_payload_travels_with_a_pickled_key_but_is_never_shown_or_saved(tmp_path):
    key = payload_key(32).with_payload(987_654_321)
    assert marked_ids(pickle.loads(pickle.dumps(key)), 30) == marked_ids(key, 30)
    key.save(tmp_path / "key.json")
    assert "987654321" not in f"{key!r} {key.describe()} {(tmp_path / 'key.json').read_text()}"


@pytest.mark.parametrize("value", [65536, -1, 1.0, "7", True])
def test_a_payload_must_fit(value):
    with pytest.raises(PivotmarkError, match="16 bits: give a whole number from 0 to 65535"):
        payload_key().with_payload(value)


def test_writing_needs_a_payload_exactly_when_the_key_has_room(key):
    with pytest.raises(PivotmarkError, match="with_payload"):
        marked_ids(payload_key(), 30)
    with pytest.raises(PivotmarkError, match="--payload-bits"):
        key.with_payload(1)


def test_from_the_command_line(run, tmp_path):
    pytest.importorskip("transformers")
    path = tmp_path / "key.json"
    payload_key().save(path)
    call = ("generate", "--key", path, "--model", SMOLLM, "--json", "--seed", 0, "Tell a story.")
    for extra, cause in [((), "give one with --payload"), (("--payload", 70000), "0 to 65535")]:
        refused = run(*call, *extra)
        assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
        assert cause in refused.stderr
    written = run(*call, "--payload", 4711, "--temperature", 2, "--max-tokens", 24)
    row = json.loads(run("detect", "--key", path, "--json", "-", stdin=written.stdout).stdout)
    assert row["payload"] == 4711
