"""Assistance under a key on words, with made-up models whose vocabulary makes contexts recur."""

import math
import re
from itertools import pairwise

import numpy as np
import pytest
from marking import word_key
from scipy import stats

from pivotmark import Sampler, Verifier
from pivotmark.assist.assistant import Assistant
from pivotmark.assist.doubt import windows_of
from pivotmark.assist.on_words import OnWords
from pivotmark.assist.opinions import CANDIDATES, Excerpt, Opinion
from pivotmark.lab.replay import Replay
from pivotmark.stats.testing.registry import resolve
from pivotmark.units.pieces import Pieces
from pivotmark.units.words import WORDS

SYLLABLES = [first + vowel + "n" for first in "bdfgklmprstvz" for vowel in "aeiou"]
# Some words share a stem, and some are written in two parts.
PIECES = [",", "an", "on", " b", " d", " The", " the", " then", *(f" {s}ner" for s in SYLLABLES)]
TRUTH = np.random.default_rng(0).gumbel(0, 1.3, (2, len(PIECES), len(PIECES)))


def log_probs(logits):
    return logits - np.logaddexp.reduce(logits, -1, keepdims=True)


def logits_after(ids, table):
    """A function of the last two pieces."""
    padded = np.array([0, 0, *ids])
    return table[0, padded[1:-1]] + table[1, padded[:-2]]


def written(key, length, seed=0):
    sequence, ids = Sampler(key, PIECES).start(seed, free_bits=0), []
    for _ in range(length):
        ids.append(sequence.sample(logits_after([*ids[-2:], 0], TRUTH)[-1]))
    return "".join(PIECES[i] for i in ids)


class MadeUpReader:
    pieces = Pieces.from_spellings([piece.encode() for piece in PIECES])

    def __init__(self, believes):
        self.believes, self.tokens_read = believes, 0

    def to_send(self, text):
        return text

    def encode(self, text):
        found = re.findall("|".join(sorted(PIECES, key=len, reverse=True)), text)
        return np.array([PIECES.index(piece) for piece in found], np.uint32)

    def opinions(self, excerpts):
        for excerpt in excerpts:
            ids, steps = excerpt.tokens, np.arange(len(excerpt.tokens))
            self.tokens_read += len(ids)
            believed = log_probs(self.believes(ids)).astype(np.float32)
            own = believed[steps, ids]
            believed[steps, ids] = -np.inf
            rivals = np.argsort(-believed)[:, :CANDIDATES]
            rival_log_probs = np.take_along_axis(believed, rivals, 1)
            yield Opinion(ids, own, rivals.astype(np.uint32), rival_log_probs, excerpt.start, False)


def sound(ids):
    return logits_after(ids, TRUTH)


def wrong(ids):
    """It guesses often enough to be heard, and names the same few rivals everywhere."""
    logits = np.tile(np.arange(len(PIECES)) * 0.8, (len(ids), 1))
    logits[np.arange(len(ids))[::3], ids[::3]] = logits.max() + 0.5
    return logits


def verifier(key, reader, **options):
    made = Verifier(key, **options)
    made._scorer.assistant = Assistant("made up", [key], reader)
    return made


HUMAN = written(word_key(-1), 900)
REPETITIVE = written(word_key(-1), 50) * 2 + written(word_key(-2), 50)


@pytest.mark.parametrize("believes", [sound, wrong])
@pytest.mark.parametrize("scheme", ["gumbel", "payload"])
def test_pvalues_over_wrong_keys_are_valid_on_repetitive_text(believes, scheme):
    settings = {"payload_bits": 1} if scheme == "payload" else {}
    keys = [word_key(n, scheme, **settings) for n in range(400 if scheme == "gumbel" else 150)]
    assistant, batch = Assistant("", keys[:1], MadeUpReader(believes)), WORDS.encode([REPETITIVE])
    found = []
    for key in keys:
        evidence = assistant.assisted(key.scheme.evidence(batch), key, batch, [(REPETITIVE, None)])
        found.append(math.exp(resolve("assisted")(evidence).log_pvalue[0] + evidence.log_searched))
    assert stats.kstest(found, "uniform", alternative="greater").pvalue > 1e-3
    assert 0.06 < np.mean(np.array(found) <= 0.2) < 0.26
    assert min(found) > 1e-4


@pytest.mark.parametrize("believes", [sound, wrong])
@pytest.mark.parametrize("width", [1, 2])
def test_no_number_is_used_twice_in_a_document(believes, width):
    key, reader, batch = (
        word_key(0, context_width=width),
        MadeUpReader(believes),
        WORDS.encode([HUMAN]),
    )
    view, steps = (
        OnWords(reader, key.scheme, HUMAN, batch.ids, None),
        key.scheme.source.steps(batch),
    )
    scored = np.column_stack([steps.contexts[steps.at], steps.ids[steps.at]])
    pivots, others = dict(zip(steps.positions(), scored.tolist(), strict=True)), []
    for start, end in pairwise([0, 200, 400, len(batch.ids)]):
        (opinion,) = reader.opinions([view.excerpt(start, end)])
        races = view.races(opinion, start, end)
        clocks, own = np.dstack([races.contexts, races.runners]), races.is_pivot
        assert clocks[own, 0].tolist() == [pivots[at] for at in races.positions[own]]
        assert len(set(races.positions[own])) == own.sum()
        races.usable[own, 0] = False
        others.append(clocks[races.usable])
    every = np.concatenate([scored, *others])
    assert len(np.unique(every, axis=0)) == len(every) > 3 * len(scored)


def test_a_sound_model_strengthens_the_evidence():
    helped = plain = 0.0
    for key in map(word_key, range(4)):
        text = written(key, 60)
        helped += verifier(key, MadeUpReader(sound), test="assisted").check(text).log10_pvalue
        plain += Verifier(key).check(text).log10_pvalue
    assert helped < 1.3 * plain < 0


def test_reading_only_what_is_in_doubt_never_lowers_a_pvalue():
    reader, read_whole = MadeUpReader(sound), 0
    for key in map(word_key, range(12)):
        checker = verifier(key, reader, alpha=1e-3)
        texts = [
            HUMAN[:400],
            HUMAN[:2500] + written(key, 16) + HUMAN[2500:],
            written(key, 10) + HUMAN[:90],
        ]
        whole = resolve("auto")(checker.evidence(texts)).log_pvalue / math.log(10)
        whole = np.minimum(whole - math.log10(0.95), 0)  # seals have the rest of the level
        chosen = np.array([result.log10_pvalue for result in checker.check_many(texts)])
        assert (chosen >= whole - 1e-9).all()
        read_whole += np.isclose(chosen, whole).sum()
    assert 12 < read_whole < 36


def test_the_model_reads_only_around_the_edges_of_what_is_detected():
    key, reader = word_key(0), MadeUpReader(sound)
    checker, marked = verifier(key, reader), written(key, 80)
    assert checker.check(marked).verdict == "detected"
    assert reader.tokens_read == 0

    before, after = HUMAN[:2000], HUMAN[2000:] + written(word_key(-3), 900)
    result = checker.check(text := before + marked + after)
    (passage,) = result.passages
    assert abs(passage.start - len(before)) + abs(passage.end - len(before + marked)) < 120
    assert len(windows_of(0, result.tokens, checker.evidence([text]))) >= 5
    reader.tokens_read = 0
    checker.check(text)
    assert 0 < reader.tokens_read < 0.45 * len(reader.encode(text))


def test_replayed_keys_give_the_evidence_of_real_ones():
    reader, rng, real, replayed = MadeUpReader(sound), np.random.default_rng(0), [], []
    for seed in range(30):
        text = written(key := word_key(seed), 60, seed)
        batch, ids = WORDS.encode([text]), reader.encode(text)
        (opinion,) = reader.opinions([Excerpt(ids, ids[:0], 0, None)])
        answer = {
            "ids": opinion.tokens,
            "probs": np.exp(opinion.log_probs),
            "top_ids": opinion.rivals,
        }
        replay = Replay(
            answer | {"top_probs": np.exp(opinion.rival_log_probs)}, reader.pieces, 2, 0
        )
        real += key.scheme.evidence(batch).pivots.tolist()
        replayed += type(key.scheme)(replay.source(rng)).evidence(batch).pivots.tolist()
    assert stats.ks_2samp(real, replayed).pvalue > 1e-3
