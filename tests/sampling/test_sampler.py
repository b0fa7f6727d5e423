import numpy as np
import pytest
import torch
from marking import numbered_key
from scipy import stats

from pivotmark import PivotmarkError, Sampler


def answers(key, logits_of, count, length, seed):
    sampler, ids = Sampler(key), np.empty((count, 0), np.int64)
    state = sampler.new_state(seed)
    for _ in range(length):
        ids = np.column_stack([ids, sampler.sample(logits_of(ids), ids, state)])
    return ids


def test_over_keys_frequencies_are_the_models_after_temperature_and_truncation():
    logits = np.log([[0.5, 0.3, 0.15, 0.05]]) / 0.5
    logits[0, 2:] = -np.inf
    tokens = [Sampler(numbered_key(n)).sample(logits, [[1, 2, 3, 4]])[0] for n in range(5000)]
    counts = np.bincount(tokens, minlength=4)
    assert counts[2:].sum() == 0
    assert stats.binomtest(counts[0], 5000, 0.25 / 0.34).pvalue > 0.01


def test_one_prompt_gets_many_answers_even_after_a_certain_opening(key):
    def logits_of(ids):
        step = ids.shape[1]
        logits = np.full((len(ids), 100), -np.inf)
        logits[:, step], logits[:, 99 - step] = 0, (-np.inf if step < 8 else -1)
        return logits

    assert len(np.unique(answers(key, logits_of, 20, 45, seed=0), axis=0)) >= 15


def test_repeated_contexts_do_not_lock_into_a_loop(key):
    def logits_of(ids):
        return np.log([[0.9, 0.1]]).repeat(len(ids), 0)

    shares = answers(key, logits_of, 20, 300, seed=1).mean(axis=1)
    assert shares.min() > 0.04
    assert shares.mean() == pytest.approx(0.1, abs=0.02)


def test_a_seed_repeats_an_answer(key):
    def logits_of(ids):
        return np.zeros((len(ids), 50))

    first, again, other = (answers(key, logits_of, 2, 20, seed) for seed in (5, 5, 6))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_without_a_state_only_the_first_context_is_free(key):
    sampler, logits = Sampler(key), np.zeros((30, 1000))
    assert len(set(sampler.sample(logits, [[1, 2, 3]] * 30))) > 20
    assert len(set(sampler.sample(logits, [[1, 2, 3, 4]] * 30))) == 1


@pytest.mark.parametrize("ids", [(), (7,), [[]], [[7]], np.empty((1, 0)), torch.empty(1, 0)])
def test_short_histories(key, ids):
    assert Sampler(key).sample(np.array([[-np.inf, 0, -np.inf]]), ids).tolist() == [1]


def test_rows_may_differ_in_length(key):
    sampler, logits, long = Sampler(key), np.zeros((2, 1000)), [9, 8, 7, 6, 5]
    assert sampler.sample(logits, [[1], long])[1] == sampler.sample(logits[0], long)


@pytest.mark.parametrize(
    ("logits", "ids", "cause"),
    [
        ([[0, np.nan, 1]], [[1]], "NaN"),
        ([[0, np.inf, 1]], [[1]], "temperature 0"),
        ([[-np.inf, -np.inf]], [[1]], "no token"),
        (np.zeros((1, 2, 3)), [[1]], "batch, vocabulary"),
        (np.zeros((2, 3)), [[1]] * 3, "2 rows"),
        (np.zeros((1, 3)), [[-1]], "token ids"),
        (np.zeros((1, 3)), [[0.5]], "token ids"),
    ],
)
def test_bad_input_names_its_cause(key, logits, ids, cause):
    with pytest.raises(PivotmarkError, match=cause):
        Sampler(key).sample(logits, ids)


def test_a_state_belongs_to_one_batch(key):
    sampler = Sampler(key)
    sampler.sample(np.zeros((2, 3)), (), state := sampler.new_state())
    with pytest.raises(PivotmarkError, match="new state"):
        sampler.sample(np.zeros((3, 3)), (), state)
