from itertools import pairwise, product

import numpy as np
import pytest
from marking import marked_ids, marked_words, numbered_key

from pivotmark import Document, Key, Sampler, Verifier
from pivotmark.stats.locating.ownership import owners

A, B = numbered_key("a"), numbered_key("b")


def assert_passages(result, expected, slack):
    assert [passage.key for passage in result.passages] == [key.name for key, *_ in expected]
    places = np.array([(passage.start, passage.end) for passage in result.passages])
    assert np.abs(places - [place for _, *place in expected]).max() <= slack
    assert all(one.end <= following.start for one, following in pairwise(result.passages))
    assert all(passage.log10_pvalue <= -4 for passage in result.passages)


def rewritten(key, original, kept, seed=0):
    """A rewrite under `key` that copies a share `kept` of each 20 tokens as they were."""
    sampler, rng, ids = Sampler(key), np.random.default_rng(seed), []
    state = sampler.new_state(seed)
    for index, token in enumerate(original):
        logits = rng.normal(0, 2, (1, 200))
        logits[0, token] += 100 * (index % 20 >= 20 * (1 - kept))
        ids.append(int(sampler.sample(logits, [ids], state)[0]))
    return ids


def test_each_key_gets_its_passage_across_schemes_and_tokenizers():
    other = Key.new("distilgpt2", "synthid", name="other", settings={"secret": "0f" * 16})
    parts = [marked_words(key, 144) for key in (A, numbered_key("none"), other, B)]
    edges = np.cumsum([0, *(len(part) + 2 for part in parts)]).tolist()
    keys = [A, B, other, *map(numbered_key, range(5))]
    result = Verifier(keys).check(Document("\n\n".join(parts), page_starts=[0, edges[2] - 100]))
    expected = [(A, *edges[0:2]), (other, *edges[2:4]), (B, *edges[3:5])]
    assert_passages(result, expected, slack=70)
    assert [passage.page for passage in result.passages] == [1, 2, 2]
    assert result.share.estimate == pytest.approx(0.75, abs=0.04)
    assert result.share.low <= result.share.estimate <= result.share.high
    assert result.key == min(result.passages, key=lambda passage: passage.log10_pvalue).key


@pytest.mark.parametrize("kept", [0, 0.45])
def test_a_part_rewritten_under_another_key_goes_to_that_key(kept):
    ids = marked_ids(A, 600)
    ids[200:400] = rewritten(B, ids[200:400], kept)
    result = Verifier([A, B]).check(ids)
    assert_passages(result, [(A, 0, 200), (B, 200, 400), (A, 400, 600)], slack=20)
    assert result.share.estimate > 0.95


def test_a_mark_that_survives_a_whole_rewrite_is_still_named():
    result = Verifier([A, B]).check(rewritten(B, marked_ids(A, 600), kept=0.4))
    assert result.key == B.name
    assert {passage.key for passage in result.passages} == {A.name, B.name}
    assert 0.95 < result.share.estimate <= result.share.high <= 1


def test_keys_may_be_found_in_different_readings():
    clean, hidden = marked_words(A, 144), marked_words(B, 144).replace(" ", "\u200b ")
    result = Verifier([A, B]).check(f"{hidden}\n\n{clean}")
    expected = [(B, 0, len(hidden)), (A, len(hidden), len(hidden) + len(clean))]
    assert_passages(result, expected, slack=40)


def test_owners_finds_the_best_of_all_paths():
    rng = np.random.default_rng(0)
    for _ in range(30):
        gains, penalties = rng.normal(0, 2, (6, 3)).astype(np.float32), rng.random(6) * 3
        gains[rng.integers(6), rng.integers(3)] = -np.inf
        paths = np.array(list(product(range(3), repeat=6)))
        totals = gains[np.arange(6), paths].sum(axis=1) - (np.diff(paths) != 0) @ penalties[1:]
        assert owners(gains, penalties).tolist() == paths[totals.argmax()].tolist()
    barred = np.array([[1, 0], [-np.inf, -np.inf], [0, 1]], np.float32)
    assert owners(barred, np.full(3, 9.0)).tolist() == [0, -1, 1]
