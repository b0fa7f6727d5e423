"""Schemes in a user's file, with contexts and repeats of their own."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from marking import SMOLLM, marked_ids
from scipy import stats

from pivotmark import Key, PivotmarkError, Sampler, Verifier, schemes
from pivotmark.extend import Gumbel, TokenBatch, register
from pivotmark.keys.keyfile import to_json

EXAMPLES = Path(__file__).parents[2] / "examples/own_contexts.py"
NAMES = ["Unigram", "MinHash"]


@pytest.fixture(autouse=True)
def nothing_registered(monkeypatch):
    monkeypatch.setattr(schemes, "_registered", {})


def key_of(name, number=0):
    return Key.new(SMOLLM, f"{EXAMPLES}:{name}", settings={"secret": f"{number:032x}"})


@pytest.mark.parametrize("name", NAMES)
def test_marked_text_is_detected_whole_and_as_a_stream(name):
    key = key_of(name)
    ids = marked_ids(key, 300, vocabulary=5000)
    assert Verifier(key).check(ids).detected
    assert not Verifier(key_of(name, 1)).check(ids).detected
    stream = Verifier(key).stream()
    for start in range(0, 300, 7):
        stream.feed(ids[start : start + 7])
    assert stream.finish().detected


def test_unigram_survives_shuffling():
    key = key_of("Unigram")
    assert (
        Verifier(key)
        .check(np.random.default_rng(0).permutation(marked_ids(key, 300, vocabulary=5000)))
        .detected
    )


@pytest.mark.parametrize("name", NAMES)
def test_p_values_hold_on_repetitive_text(name):
    """Nearly every window is new here, while tokens and least hashes recur all the time."""
    batch = TokenBatch.of([np.random.default_rng(0).zipf(1.5, 1500) % 200])
    evidence = [key_of(name, number).scheme.evidence(batch) for number in range(300)]
    pvalues = [stats.gamma.sf(-np.log1p(-e.pivots).sum(), len(e.pivots)) for e in evidence]
    assert stats.kstest(pvalues, "uniform").pvalue > 0.01
    assert 20 < len(evidence[0].pivots) <= 200


def test_a_spent_context_is_not_marked_again():
    source = key_of("MinHash").scheme.source
    assert source.next_context(np.array([0, 1, 2, 3], np.uint32)) is not None
    assert source.next_context(np.array([1, 0, 2, 3, 4], np.uint32)) is None


def test_a_context_of_fractions_is_refused():
    @register
    class Halved(Gumbel):
        name = "halved"

        def context(self, windows):
            return windows / 2

    with pytest.raises(PivotmarkError, match="`context` must give whole numbers"):
        Sampler(Key.new(SMOLLM, "halved")).sample(np.zeros(5), [1, 2, 3, 4])


def test_a_worker_gets_the_scheme_with_the_key():
    sent = pickle.dumps(key_of("Unigram"))
    schemes._registered.clear()
    assert pickle.loads(sent).scheme.name == "unigram"


def test_opening_a_key_runs_no_file(tmp_path):
    (tmp_path / "trap.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    key = key_of("Unigram")
    assert "own_contexts" not in key.to_json()
    forged = to_json(replace(key._record, scheme=f"{tmp_path}/trap.py:Trap"))
    with pytest.raises(PivotmarkError, match="unknown scheme"):
        Key.from_json(forged)
    assert not (tmp_path / "ran").exists()


def test_the_command_uses_such_a_key_once_its_file_is_named(tmp_path, run):
    key = key_of("MinHash")
    key.save(tmp_path / "key.json")
    row = json.dumps({"ids": marked_ids(key, 200)})
    detect = ["detect", "--key", "key.json", "--json", "-"]
    schemes._registered.clear()
    with pytest.raises(PivotmarkError, match=r"--scheme FILE\.py:Class"):
        Key.load(tmp_path / "key.json")
    done = run("--scheme", f"{EXAMPLES}:MinHash", *detect, stdin=row, cwd=tmp_path)
    assert json.loads(done.stdout)["verdict"] == "detected"


@pytest.mark.parametrize(
    ("given", "cause"),
    [("no.py:A", "cannot load"), (f"{EXAMPLES}:A", "no class 'A'"), ("a:b", "FILE.py:Class")],
)
def test_a_wrong_file_is_named(given, cause):
    with pytest.raises(PivotmarkError, match=cause):
        Key.new(SMOLLM, given)
