"""A SynthID table has few states, and a long document uses each of them many times."""

import numpy as np
import pytest
from marking import SMOLLM, marked_ids
from scipy import stats

from pivotmark import Key, Verifier
from pivotmark.randomness.table_states import evenly_used


def table_key(seed, size):
    keys = np.random.default_rng(seed).integers(2**60, size=30).tolist()
    settings = {
        "keys": keys,
        "ngram_len": 5,
        "sampling_table_size": size,
        "sampling_table_seed": seed,
    }
    return Key.from_engine("transformers-synthid", settings, tokenizer=SMOLLM, device="cpu")


def test_a_passage_after_300_000_other_tokens_is_found():
    key = table_key(0, 65536)
    passage, before = marked_ids(key, 200), np.random.default_rng(0).integers(0, 9000, 300_000)
    alone, late = Verifier(key).check_many([passage, np.append(before, passage)])
    assert late.log10_pvalue < 0.6 * alone.log10_pvalue < -20
    ((start, end, *_),) = late.passages
    assert abs(start - 300_000) < 30 > abs(end - 300_200)


def aimed(states, size):
    """Ids that visit these states from ever new contexts. Writing them takes no key."""
    multiplier, ids = 6364136223846793005 % size, [1, 2, 3, 4]
    inverse, rng = pow(multiplier, -1, size), np.random.default_rng(0)
    for state, turn in zip(states.tolist(), rng.integers(0, 6, len(states)).tolist(), strict=True):
        seed = 1
        for token in ids[-4:]:
            seed = ((seed + token) * multiplier + 1) % size
        ids.append(((state - 1) * inverse - seed) % size + turn * size)
    return np.array(ids)


@pytest.mark.parametrize("period", [None, 4200])
def test_the_level_holds_when_states_come_again(period):
    size, steps = 8192, 60_000
    rng = np.random.default_rng(1)
    states = rng.integers(0, size, steps) if period is None else np.arange(steps) % period
    ids = aimed(states, size)
    verifiers = [Verifier(table_key(seed, size), test="ars") for seed in range(100)]
    results = [verifier.check(ids) for verifier in verifiers]
    assert (results[0].scored_tokens > 2 * size) == (period is None)
    pvalues = 10 ** np.array([result.log10_pvalue for result in results])
    assert stats.norm.isf(pvalues).std() < 1.2  # it would be 2.6 if every periodic step counted
    assert pvalues.min() > 1e-4


def test_no_state_is_among_the_recent_and_the_variance_is_bounded():
    states = np.random.default_rng(2).zipf(1.1, 50_000) % 500
    kept = states[evenly_used(states, 500, 50)]
    assert len(kept) > 5000
    assert all(len(set(kept[start : start + 50])) == 50 for start in range(len(kept) - 50))
    uses = np.bincount(kept, minlength=500)
    assert ((uses - uses.mean()) ** 2).sum() <= len(kept)
