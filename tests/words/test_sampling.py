"""Whole answers under keys on words have the model's own law, and carry the mark."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from marking import WORDS, marked_words, word_key
from scipy.stats import chisquare

from pivotmark import Sampler, Verifier
from pivotmark.schemes.words import clocks, field

# One stem in two spellings, pieces that go on with a word or add none, and one with two stems.
LATIN = [b" a", b" A", b"b", b",", b" a b"]
HAN = ["天".encode(), "天地".encode(), "地".encode()[:2], "地".encode()[2:], b"\n"]
STEPS, KEYS = 4, 5000


def toy_model(seed):
    """The next piece's law, by step and by the piece before."""
    return np.random.default_rng(seed).dirichlet([3] * 5, (STEPS, 5))


def from_logits(sequence, law, pieces, rng):
    return sequence.sample(np.log(law))


def from_a_short_list(sequence, law, pieces, rng):
    listed, sampled = np.argsort(-law)[:3], rng.choice(5, p=law)
    return pieces.index(sequence.choose([pieces[i] for i in listed], law[listed], pieces[sampled]))


def after_a_wrong_draft(sequence, law, pieces, rng):
    length = len(sequence)
    sequence.append(int(rng.integers(5)))
    for _ in range(2):
        sequence.sample(rng.normal(size=5))
    sequence.roll_back(length)
    return sequence.sample(np.log(law))


def fit(pieces, step, keys=KEYS):
    """The p-value of whole sequences, one under each key, against the model's law."""
    model, rng, counts = toy_model(0), np.random.default_rng(1), Counter()
    for number in range(keys):
        sequence = Sampler(word_key(number, context_width=1), pieces).start(rng, free_bits=0)
        for _ in range(4):  # so that contexts recur from the first step on
            sequence.append(0)
        written = [0]
        for law in model:
            written.append(step(sequence, law[written[-1]], pieces, rng))
        counts[tuple(written)] += 1
    paths = [(0, *path) for path in product(range(5), repeat=STEPS)]
    expected = np.array([model[range(STEPS), path[:-1], path[1:]].prod() for path in paths]) * keys
    cells = np.unique(np.where(expected < 5, 0, np.arange(len(paths))), return_inverse=True)[1]
    observed = np.bincount(cells, [counts[path] for path in paths])
    return chisquare(observed, np.bincount(cells, expected)).pvalue


@pytest.mark.parametrize(("pieces", "step"), [(LATIN, from_a_short_list), (HAN, from_logits)])
def test_whole_sequences_have_the_models_law(pieces, step):
    assert fit(pieces, step) > 0.001


def test_so_they_do_when_clocks_share_cells_and_cannot_all_be_rolled_back(monkeypatch):
    monkeypatch.setattr(clocks, "_CELLS", 4)
    monkeypatch.setattr(clocks, "_UNDOABLE", 1)
    assert fit(LATIN, after_a_wrong_draft, 3000) > 0.001


def test_that_check_notices_clocks_that_forget(monkeypatch):
    race = clocks.Clocks.race
    monkeypatch.setattr(clocks.Clocks, "race", lambda _, *args: race(clocks.Clocks(), *args))
    assert fit(LATIN, from_logits, 1500) < 1e-6


@pytest.mark.parametrize("spread", [0.1, 2.0, 6.0])
def test_the_parts_of_a_large_vocabulary_hold_each_token_once(spread):
    logits = np.random.default_rng(0).normal(0, spread, 3000).astype(np.float32)
    logits[::7], parts = -np.inf, {}
    for drawn in np.flatnonzero(logits > -np.inf):
        tokens, weights = field.field(logits, logits.argmax(), drawn)
        assert drawn in tokens
        parts[tokens.tobytes()] = tokens, np.log(weights) - logits[tokens]
    assert sorted(np.concatenate([t for t, _ in parts.values()])) == [
        t for t in range(3000) if t % 7
    ]
    assert all(np.ptp(offsets) < 1e-9 for _, offsets in parts.values())


def test_rolling_back_restores_the_clocks():
    pieces, logits = [f" {word}" for word in WORDS], np.zeros(len(WORDS))
    sequence = Sampler(word_key(1), pieces).start(0, free_bits=0)
    first = [sequence.sample(logits) for _ in range(12)]
    sequence.roll_back(4)
    # Only the choice between words of one stem is not the key's.
    assert pieces[sequence.sample(logits)][:4] == pieces[first[4]][:4]


def written(key, options, length):
    """A text in which each word is one of `options`, which are lists of pieces."""
    sequence, text = Sampler(key).start(0), b""
    for _ in range(length):
        left, depth = options, 0
        while left := [option for option in left if len(option) > depth]:
            piece = sequence.choose([option[depth] for option in left], np.ones(len(left)))
            left, depth, text = [o for o in left if o[depth] == piece], depth + 1, text + piece
    return text.decode()


RUSSIAN = [f" {a}ж{b}ый" for a, b in product("бгдзлпфцчшэюя", "аеиоу")]
CHINESE = [chr(0x4E00 + 197 * n) for n in range(40)]


@pytest.mark.parametrize(
    "options",
    [
        [[f" {word}".encode()] for word in WORDS],
        [[b",", b"\n", b"**", word.encode(), b"**"] for word in WORDS],
        [[b" u", f"n{word}".encode(), b"ing"] for word in WORDS],
        [[word[:2].encode(), word[2:].encode()] for word in RUSSIAN],
        [[character.encode()[:2], character.encode()[2:]] for character in CHINESE],
        [[f"的{character}".encode()] for character in CHINESE],
    ],
    ids=["whole", "after layout", "second piece", "initial", "part of a character", "two in one"],
)
def test_the_verifier_sees_the_choice_however_words_are_cut_into_pieces(options):
    key = word_key(1)
    assert Verifier(key).check(written(key, options, 120)).log10_pvalue < -12


def test_a_payload_is_read_back_after_a_change_of_case():
    key = word_key(1, "payload", payload_bits=16)
    result = Verifier(key).check(marked_words(key.with_payload(40_000), 200).upper())
    assert result.payload.value == 40_000
