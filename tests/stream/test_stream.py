import math
import tracemalloc

import numpy as np
import pytest
from marking import SMOLLM, marked_words, numbered_key

from pivotmark import Key, PivotmarkError, Verifier
from pivotmark.schemes import BUILT_IN
from pivotmark.stats.testing.eprocess import EProcess

SECRET, LAYERS = 0x1234_5678_9ABC_DEF, list(range(101, 109))
ENGINE_KEYS = [
    ("vllm", {"key": SECRET}),
    ("vllm", {"key": SECRET, "algorithm": "dual_key_gumbel", "context_width": 6}),
    ("sglang", {"key": f"{SECRET:x}"}),
    ("tensorrt-llm", {"key": SECRET}),
    ("textseal", {"secret_key": SECRET, "ngram": 2}),
    ("textseal", {"secret_key": SECRET, "ngram": 2, "scoring_method": "v1"}),
    ("transformers-greenlist", {"hashing_key": SECRET, "vocab_size": 500}),
    ("transformers-synthid", {"keys": LAYERS, "ngram_len": 4, "sampling_table_size": 256}),
    ("deepmind-synthid", {"keys": LAYERS, "ngram_len": 4}),
]


@pytest.fixture(scope="module")
def every_kind():
    keys = [numbered_key(name, name) for name in BUILT_IN if name != "payload"]
    for number, (engine, given) in enumerate(ENGINE_KEYS):
        name = f"{engine}-{number}"
        keys.append(Key.from_engine(engine, given, tokenizer=SMOLLM, name=name, device="cpu"))
    return keys


def watched(keys, chunks, **options):
    stream = Verifier(keys, **options).stream()
    for chunk in chunks:
        stream.feed(chunk)
    return stream.finish()


def test_every_scheme_and_format_scores_what_a_whole_check_scores(every_kind):
    rng = np.random.default_rng(0)
    ids = rng.integers(0, 5, 900)  # so few tokens that most contexts repeat
    chunks = np.split(ids, [1, 2, 2, 3, 5, 6, 7, 8, *np.sort(rng.integers(9, 900, 10))])
    # Together, the keys share some of their filters and differ in how far they look back.
    together = Verifier(every_kind).stream()
    for chunk in chunks:
        together.feed(chunk)
    for key, process in together._lanes[0].tracks:
        pivots, expected = Verifier(key).evidence([ids]).pivots, EProcess(key.scheme.marked)
        expected.update(pivots)
        assert len(pivots) < 890
        assert process._state.tolist() == expected._state.tolist(), key.name
        assert watched(key, chunks).scored_tokens == len(pivots), key.name


def test_the_result_does_not_depend_on_the_cuts(key, marked_text):
    text = "Un café, 你好世界🙂" * 9 + " " + marked_text
    whole = watched(key, [text])
    assert whole.detected
    assert watched(key, text) == whole
    assert watched(key, [bytes([byte]) for byte in text.encode()]) == whole


def test_the_alarm_stands_where_the_verdict_turned(key, marked_text):
    stream = Verifier(key).stream()
    results = [stream.feed(character) for character in marked_text]
    verdicts = [result.verdict for result in results]
    turned = verdicts.index("detected")
    assert verdicts[0] == "too_short"
    assert set(verdicts[turned:]) == {"detected"}
    (alarm,) = stream.finish().alarms
    assert (alarm.key, alarm.character) == (key.name, turned)
    assert results[turned - 1].tokens < alarm.token <= results[turned].tokens


def test_each_key_raises_its_own_alarm_across_tokenizers():
    first, second = numbered_key(1), numbered_key(2, "synthid")
    other = Key.new("distilgpt2", name="other", settings={"secret": "0f" * 16})
    opening = marked_words(numbered_key(9), 1000)
    text = " ".join([opening, marked_words(other, 100), marked_words(second, 150)])
    result = watched([first, second, other], [text])
    assert [alarm.key for alarm in result.alarms] == ["other", "key-2"]
    assert result.alarms[0].character > len(opening)


def test_keys_share_the_level(key, marked_text):
    alone = watched(key, [marked_text])
    among = watched([key, *map(numbered_key, range(9))], [marked_text])
    assert among.log10_pvalue == pytest.approx(alone.log10_pvalue + 1)
    assert watched(map(numbered_key, range(9)), [marked_text]).key is None


def test_a_refrain_raises_no_more_false_alarms_than_the_level():
    refrain = marked_words(numbered_key("other"), 40) + "\n"
    results = [watched(numbered_key(n), [refrain] * 6, alpha=0.1) for n in range(150)]
    assert max(result.scored_tokens for result in results) < 45
    assert sum(result.detected for result in results) <= 15
    assert all(r.detected == (r.log10_pvalue <= math.log10(0.1)) for r in results)


def test_memory_does_not_grow_with_the_stream(key):
    rng, stream = np.random.default_rng(0), Verifier(key).stream()
    stream.feed("x" * 100)
    tracemalloc.start()
    held = []
    for _ in range(12):
        stream.feed(rng.integers(97, 123, 5000, np.uint8).tobytes())  # one endless word
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert stream.result().scored_tokens > 20_000
    assert held[-1] - held[3] < 20_000


def test_wrong_use_is_a_clear_error(key):
    with pytest.raises(PivotmarkError, match="'key-1' carries a payload"):
        Verifier([key, numbered_key(1, "payload")]).stream()
    stream = Verifier(key).stream()
    for chunk, cause in (([10**6], "outside the key's vocabulary"), (None, "flat list")):
        with pytest.raises(PivotmarkError, match=cause):
            stream.feed(chunk)
    stream.feed("Some text")
    with pytest.raises(PivotmarkError, match="either text or token ids"):
        stream.feed([1, 2])
    assert stream.finish() == stream.finish()
    with pytest.raises(PivotmarkError, match="finished"):
        stream.feed(" more")
