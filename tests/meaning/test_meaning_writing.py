"""Both layers go in, from a local model and from a server."""

import json

import httpx
import numpy as np
import pytest
from marking import SMOLLM, word_key
from scipy import stats
from scripted_server import scripted_server
from servers import proxy

from pivotmark import PivotmarkError, Sampler, Sampling, Verifier, Writer, for_transformers
from pivotmark.randomness.meaning import FEATURES
from pivotmark.schemes.meaning import Meaning

PIECES = [" apple", " river", " stone", " cloud"]
CHANCES = np.array([0.55, 0.25, 0.15, 0.05])


@pytest.fixture
def has_both_layers(monkeypatch):
    """So short a text shows the mark on meaning only beside the drafts that were dropped."""
    best, kept, ranks = Meaning.best, [], []

    def watched(scheme, written, drafts, rng):
        index, texts = best(scheme, written, drafts, rng), [draft.text for draft in drafts]
        scores = scheme.additions(written.text, texts) @ scheme.field[:FEATURES]
        ranks.append((stats.rankdata(scores)[index] - 1) / (len(drafts) - 1))
        kept.append(texts[index])
        return index

    def check(key, text):
        assert text.endswith("".join(kept))
        assert np.mean(ranks) > 0.75
        assert Verifier(key, alpha=0.01).check(text).layer == "words"

    monkeypatch.setattr(Meaning, "best", watched)
    return check


def drafted(fork, length=3):
    return tuple(PIECES.index(fork.choose(PIECES, CHANCES)) for _ in range(length))


def has_law(pairs, chances):
    counts = np.bincount([4 * one + other for one, other in pairs], minlength=16)
    return stats.chisquare(counts, len(pairs) * np.outer(chances, chances).ravel()).pvalue > 1e-3


def test_over_keys_forks_are_independent_draws_from_the_model():
    beside, onward = [], []
    for number in range(600):
        sequence = Sampler(word_key(number)).start(number, free_bits=0)
        forks = sequence.forks(3)
        drafts = [drafted(fork) for fork in forks]
        assert len(sequence) == 0
        beside.append((drafts[1][2], drafts[2][2]))
        onward.append((drafts[number % 3][2], drafted(forks[number % 3].forks(2)[1])[0]))
    assert has_law(beside, CHANCES)
    assert has_law(onward, CHANCES)


def test_the_first_fork_has_the_whole_mark():
    sequence = Sampler(word_key(1)).start(0, free_bits=0)
    assert drafted(sequence.forks(4)[0], 2) == drafted(sequence, 2)


def test_a_local_model_writes_both_layers(has_both_layers):
    key, sampling = word_key(1, "meaning", drafts=4, chunk=4), Sampling(1.0, 48, top_k=50)
    (answer,) = Writer(SMOLLM, seed=0).answers(["Tell me a long story."], key, sampling)
    assert len(answer.ids) == 48
    has_both_layers(key, answer.text)


def test_the_proxy_streams_both_layers_a_draft_at_a_time(tmp_path, has_both_layers):
    key = word_key(2, "meaning", drafts=4, chunk=4)
    key.save(tmp_path / "key.json")
    body = {"model": "toy", "messages": [{"role": "user", "content": "talk"}], "max_tokens": 48}
    with scripted_server() as server, proxy(server.url, [tmp_path / "key.json"]) as (url, _):
        body |= {"stream": True, "seed": 0}
        reply = httpx.post(f"{url}/v1/chat/completions", json=body, timeout=120)
    events = [json.loads(line[6:]) for line in reply.text.splitlines() if line[:7] == "data: {"]
    said = [
        c["delta"]["content"] for e in events for c in e["choices"] if c["delta"].get("content")
    ]
    assert len(said) > 5
    has_both_layers(key, "".join(said))


@pytest.mark.parametrize("stepwise", [Sampler, for_transformers])
def test_what_marks_single_steps_refuses_and_names_the_way(stepwise):
    key = word_key(1, "meaning")
    with pytest.raises(PivotmarkError, match=r"whole drafts.*key\.layers\[0\]"):
        stepwise(key)
    stepwise(key.layers[0])
