"""What changes a text's words and what does not, and where they stand."""

import re
import textwrap
import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from marking import marked_words, word_key

from pivotmark import Document, Key, PivotmarkError, Verifier
from pivotmark.units.unit import LINE, SENTENCE
from pivotmark.units.words import WORDS

TEXTS = {
    "English": "It isn't a well-known fact that the first office (in Paris) was fitted, too.",
    "French": "L'été dernier, les élèves ont déjà goûté à la crème brûlée.",
    "German": "Die größte Straße führt über Äcker und Flüsse.",
    "Turkish": "İstanbul ılık bir günde içimi ısıttı.",
    "Russian": "Съешь же ещё этих мягких французских булок, да выпей чаю.",
    "Greek": "Ο καλός μύλος όλα τα αλέθει, τῷ ὄντι.",
    "Korean": "오늘은 날씨가 정말 좋습니다.",
    "Chinese": "今天天气很好，我们一起去公园散步。然后回家吃饭！",
    "Japanese": "今日はいい天気ですが、コーヒーを飲みました。",
}
CHANGES = {
    "upper": str.upper,
    "lower": str.lower,
    "title": str.title,
    "Turkish upper": lambda text: text.replace("i", "İ").upper(),
    "split accents": lambda text: unicodedata.normalize("NFD", text),
    "no punctuation": lambda text: re.sub(r"[^\w\s]", "", text),
    "curly": lambda text: text.replace("'", "’").replace("-", "\u2011").replace(" ", "\xa0"),
    "wrapped": lambda text: "\r\n".join(textwrap.wrap(text, 13)),
    "hyphenated": lambda text: re.sub(r"(?<=[a-z]{3})(?=[a-z]{2})", "-\n", text),
    "soft hyphens": lambda text: re.sub(r"(?<=[a-z])(?=[a-z])", "\xad\n", text),
    "invisible": lambda text: "\u200b\xad".join(text),
    "look-alikes": lambda text: text.translate(str.maketrans("aeopcxTP", "аеорсхТΡ")),
    "wide": lambda text: re.sub("[a-z]", lambda m: chr(ord(m[0]) + 0xFEE0), text),
    "ligatures": lambda text: text.replace("fi", "ﬁ"),
    "Markdown": lambda text: "> 12. " + re.sub(r"(\S+) ", r"[**\1**](https://a.org/b) ", text),
}


def ids(text):
    return WORDS.encode([text]).ids.tolist()


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_form_changes_no_word(change):
    assert [ids(change(text)) for text in TEXTS.values()] == [*map(ids, TEXTS.values())]


@pytest.mark.parametrize(
    "alphabet", ["абвгдежзиклмнопрстуфхцчшщъыьэюя", "αβγδεζηθικλμνξοπρστυφχψω"]
)
def test_look_alikes_merge_no_two_letters_of_one_alphabet(alphabet):
    assert len(set(ids(" ".join(alphabet)))) == len(alphabet)


def test_han_characters_are_told_apart():
    assert len(set(ids("".join(map(chr, range(0x4E00, 0x5000)))))) == 512


def test_a_word_starts_with_its_quotation_mark_or_its_lines_number():
    text = 'In 1789 "bread" ran out. Then\nмягких!\n\n2. 天地'
    batch = WORDS.encode([text])
    starts = WORDS.offsets(text, batch.ids, np.arange(len(batch.ids) + 1))
    assert [text[a:b] for a, b in pairwise(starts)] == [
        *("In 1789 ", '"bread" ', "ran ", "out. ", "Then\n", "", "мягких!\n\n", "2. 天", "地")
    ]
    assert WORDS.breaks(batch, [text]).tolist() == [0, 0, 0, 0, SENTENCE, 0, 0, LINE, 0]


def test_a_passage_is_found_in_the_text_as_given():
    key = word_key(1)
    before, after = (marked_words(word_key(n), 300, seed=n) for n in (2, 3))
    marked = textwrap.fill(marked_words(key, 150).upper(), 40)
    text = f"🙂 {before}\n\n{marked}\n\n{after}"
    (passage,) = Verifier(key).check(text).passages
    assert text[passage.start : passage.end] == marked


PIECES = [
    *TEXTS.values(),
    *"aZ \n-'*`[]().7\0é\xad字ж",
    "word ",
    "wonderful, ",
    "x](",
    "plain words " * 170,
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), max_size=3))
def test_whole_texts_give_the_words_that_reading_byte_by_byte_does(texts):
    batch = WORDS.encode(texts)
    for row, text in enumerate(texts):
        assert batch[row].tolist() == WORDS.growing().add(text, final=True)[0].tolist()


@pytest.mark.parametrize("joint", [" ", "-\n ", "'", "é", "\xad\n", "](", "字"])
def test_a_word_may_lie_across_the_edge_of_a_window(joint):
    for before in range(4080, 4100):
        text = f"{'a ' * 9:>{before}}well{joint}known fact) of it"
        assert ids(text) == WORDS.growing().add(text, final=True)[0].tolist()


@given(st.lists(st.integers(0, 900)))
def test_a_stream_scores_the_same_words_however_it_is_cut(cuts):
    data = " a b c d e f g h-\ni [j](k) ".join(TEXTS.values()).encode()
    verifier = Verifier([word_key(1), word_key(2, context_width=3)])
    whole, cut = verifier.stream(), verifier.stream()
    whole.feed(data)
    for start, end in pairwise([0, *sorted(cuts), None]):
        cut.feed(data[start:end])
    result, expected = cut.finish(), whole.finish()
    assert result.log10_pvalue == pytest.approx(expected.log10_pvalue)
    assert (result.tokens, result.scored_tokens) == (
        len(ids(data.decode())),
        expected.scored_tokens,
    )


def test_a_stream_raises_its_alarm_at_the_same_word_letter_by_letter():
    verifier = Verifier(key := word_key(1))
    text, whole, cut = marked_words(key, 60), verifier.stream(), verifier.stream()
    results = [cut.feed(letter) for letter in text]
    (alarm,) = whole.feed(text).alarms
    assert results[-1].alarms == (alarm,)
    assert results[-1].log10_pvalue == pytest.approx(whole.result().log10_pvalue)
    assert [result.detected for result in results].index(True) == alarm.character


def test_false_alarms_hold_on_repetitive_text_in_any_script():
    texts = [(text + " la la la ") * 20 for text in TEXTS.values()]
    batch = WORDS.encode([*texts, " ".join(texts)])
    evidence = [word_key(number).scheme.evidence(batch) for number in range(1500)]
    totals = np.array([np.add.reduceat(-np.log1p(-e.pivots), e.bounds[:-1]) for e in evidence])
    # A sum of n independent Exp(1) has mean n and variance n; a repeat would inflate the latter.
    assert totals.mean(axis=0) / evidence[0].counts == pytest.approx(1, abs=0.03)
    assert totals.var(axis=0) / evidence[0].counts == pytest.approx(1, abs=0.15)


def test_ids_alone_are_an_error_and_numbers_alone_too_short():
    verifier = Verifier(word_key(1))
    assert verifier.check_many([Document(ids=[*range(100)])])[0].verdict == "error"
    assert verifier.check("12 345, 6.7 " * 100).verdict == "too_short"


def test_a_scheme_on_tokens_asks_for_the_tokenizer():
    with pytest.raises(PivotmarkError, match=r"greenlist scheme .* --tokenizer"):
        Key.new(scheme="greenlist")
