import pickle
import subprocess
import sys

import numpy as np
import pytest
from marking import numbered_key, word_key
from scipy import stats

from pivotmark import Key, PivotmarkError, Sampler, Verifier
from pivotmark.assist.assistant import Assistant
from pivotmark.assist.ngrams import Ngrams, Phrase, histories_of, stems_of
from pivotmark.lab.count_ngrams import Counts
from pivotmark.stats.testing.registry import resolve
from pivotmark.units.words import WORDS

PROSE = (
    "It was one of the most important of the days, and it was one of the longest. In the end, "
    "the people of the town went to the river. One of the men said that it was too late for them. "
)


def opinion(table, text):
    ids = WORDS.encode([text]).ids
    return next(table.opinions([Phrase(stems_of(ids), histories_of(text, ids), 0)]))


def test_counted_ngrams_use_two_words_and_punctuation():
    text = "red fox runs. big fox sleeps. big fox, well fed. " * 20
    table = Counts.table([Counts.of_prose(text)])
    likely, unlikely = (
        np.exp([opinion(table, each).log_probs[-1] for each in texts])
        for texts in (
            ["so red fox runs", "so big fox sleeps", "so big fox, well"],
            ["so red fox sleeps", "so big fox runs", "so big fox well"],
        )
    )
    assert likely.min() > 0.6
    assert unlikely.max() < 0.15


def test_the_shipped_table_knows_english():
    table = Ngrams.load()
    forwards, backwards = (opinion(table, " ".join(PROSE.split()[::way])) for way in (1, -1))
    assert forwards.log_probs.mean() > backwards.log_probs.mean() + 1
    assert (np.exp(forwards.rival_log_probs).sum(1) + np.exp(forwards.log_probs)).max() < 1.1


def test_pvalues_over_wrong_keys_are_valid_on_repetitive_text():
    text, keys = PROSE * 2 + PROSE.replace("the", "a"), [word_key(n) for n in range(400)]
    assistant, batch = Assistant("ngrams", keys[:1]), WORDS.encode([text])
    each = (assistant.assisted(k.scheme.evidence(batch), k, batch, [(text, None)]) for k in keys)
    found = np.exp([resolve("assisted")(evidence).log_pvalue[0] for evidence in each])
    assert stats.kstest(found, "uniform", alternative="greater").pvalue > 1e-3
    assert 0.1 < (found <= 0.2).mean() < 0.26


def test_a_pickled_verifier_finds_the_mark_in_text_of_any_kind():
    key, words = word_key(0), [f" {word}" for word in sorted(set(PROSE.split()))]
    sequence = Sampler(key).start(0)
    text = "".join(sequence.choose(words, np.full(len(words), 1 / len(words))) for _ in range(700))
    verifier = pickle.loads(pickle.dumps(Verifier(key, assist="ngrams", test="assisted")))
    chinese = "你好世界，今天天气很好，我们去公园。"
    results = verifier.check_many([text, PROSE, "", "1 2 3", chinese, [1]])
    verdicts = ["detected", "not_detected", "too_short", "too_short", "not_detected", "error"]
    assert [result.verdict for result in results] == verdicts


def test_a_token_key_is_refused():
    with pytest.raises(PivotmarkError, match=r"'ngrams' needs a key on words, and .* marks tokens"):
        Verifier(numbered_key(0), assist="ngrams")


def test_the_base_install_is_enough():
    program = (
        "import sys; from pivotmark import jit; jit.start_interpreted(); "
        "from pivotmark import Key, Verifier; "
        f"Verifier(Key.new(), assist='ngrams', test='assisted').check({PROSE!r}); "
        "print({'torch', 'transformers', 'numba'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("set()\n", "")


def test_the_assisted_test_alone_is_refused_for_a_key_on_meaning():
    with pytest.raises(PivotmarkError, match="cannot judge a mark on meaning"):
        Verifier(Key.new(scheme="meaning"), assist="ngrams", test="assisted")
