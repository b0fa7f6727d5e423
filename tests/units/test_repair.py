import textwrap
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pivotmark.units.repair import examine

PARAGRAPHS = [
    "The office's first find was a café where \"naïve\" staff didn't file anything at all, and "
    "the fluffy cat slept on the papers for years. Nobody minded - it was warm... So the story "
    "of that difficult winter was told again and again by everyone who had worked there.",
    "They agreed on two rules for the coming season, which would be read aloud each morning:",
    "- Keep the door shut whenever the wind blows from the north or the east of the harbour.\n"
    "- Feed the cat.",
]
CLEAN = "\n\n".join(PARAGRAPHS)


def wrapped(text, width):
    return "\n".join(textwrap.fill(line, width) for line in text.split("\n"))


def curly(text):
    return text.replace(' "', " “").replace('"', "”").replace("'", "’")


DAMAGED = [
    ("line ends", CLEAN.replace("\n", "\r\n")),
    ("line ends", CLEAN.replace("\n", "\r")),
    ("hard wraps", wrapped(CLEAN, 72)),
    ("hard wraps", wrapped(CLEAN, 40)),
    ("hyphenation", wrapped(CLEAN.replace("anything", "any-thing"), 72).replace("any-", "any\xad")),
    (
        "hyphenation",
        CLEAN.replace("anything", "any-\nthing")
        .replace("minded", "min-\nded")
        .replace("again a", "again\na"),
    ),
    ("ligatures", CLEAN.replace("ffi", "ﬃ").replace("fi", "ﬁ").replace("fl", "ﬂ")),
    ("curly quotes", curly(CLEAN)),
    ("dashes and ellipses", CLEAN.replace(" - ", " – ").replace("...", "…")),
    ("bullets", CLEAN.replace("\n- ", "\n\uf0b7 ")),
    ("odd spaces", CLEAN.replace(" ", "\xa0")),
    ("extra spaces", CLEAN.replace(" ", "  ")),
    ("invisible characters", "\u200d".join(CLEAN)),
    ("look-alike letters", CLEAN.translate(str.maketrans("aceopxyT", "асеорхуΤ"))),
    ("split accents", unicodedata.normalize("NFD", CLEAN)),
    ("paragraph breaks", CLEAN.replace("\n\n", "\n")),
]


@pytest.mark.parametrize(("repair", "damaged"), DAMAGED, ids=[name for name, _ in DAMAGED])
def test_damage_is_undone_and_named(repair, damaged):
    as_given, repaired = examine(damaged).readings
    assert as_given.text == damaged
    assert -np.log10(as_given.weight) <= 0.3
    assert repaired.text == CLEAN
    assert repair in repaired.repairs
    for word in ("winter", "Feed"):
        start = CLEAN.index(word)
        begin, end = repaired.to_original(np.array([start, start + len(word)]))
        assert examine(damaged[begin:end]).readings[-1].text == word


def test_a_real_hyphen_at_a_line_end_stays():
    text = PARAGRAPHS[0].replace("anything", "any long-forgotten thing")
    assert "long-\n" in wrapped(text, 76)
    assert examine(wrapped(text, 76)).readings[1].text == text


def test_short_paragraphs_among_long_ones_are_not_joined():
    paragraphs = [PARAGRAPHS[0], "That was the end of the matter for most of us.", PARAGRAPHS[0]]
    assert examine("\n".join(paragraphs)).readings[1].text == "\n\n".join(paragraphs)


def test_a_models_own_curly_quotes_stay_in_play():
    readings = examine(wrapped(curly(CLEAN), 72)).readings
    assert [reading.text for reading in readings[1:]] == [CLEAN, curly(CLEAN)]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "",
        "All work and no play makes Jack a dull boy, said the old man twice.\n" * 9,
        "Он сказал: «Это не так…» — и открыл Windows, а с ним и сор. Всё “хорошо”.",
        "　　他說：“今天天氣很好…”我們用ＡＢＣ去公園。",
        "می\u200cخواهم بروم",
        "Well done 👩\u200d💻 ❤\ufe0f 1\ufe0f\u20e3",
        "def f(x):\n    total = x[0]  # first\n    return {'a':  total}\n",
        "name      count   share\nalpha     12      0.5\nbeta      12      0.5\n",
        "Shall I compare thee to a summer's day?\nThou art more lovely and more temperate:\n\nEnd",
        (CLEAN + "\n\n") * 20 + "’",
    ],
)
def test_text_as_it_normally_stands_has_one_reading_and_no_findings(text):
    (reading,), findings = examine(text)
    assert (reading.text, reading.weight, reading.repairs, findings) == (text, 1.0, (), {})


def test_findings_count_even_where_repair_does_not_matter():
    readings, findings = examine((CLEAN + "\n\n") * 20 + " pаy\u200b\u2060")
    assert len(readings) == 1
    assert findings == {"invisible": 2, "look_alike": 1}


def test_one_damaged_passage_in_a_long_text_is_repaired_with_its_offsets():
    padding = (CLEAN + "\n\n") * 1500
    text = padding + "\u200b".join("the hidden passage") + "\n\n" + padding
    repaired = examine(text).readings[1]
    assert repaired.text == text.replace("\u200b", "")
    offsets = np.array([len(repaired.text), len(padding) + 4, 0, len(repaired.text) - 1])
    assert repaired.to_original(offsets).tolist() == [len(text), len(padding) + 8, 0, len(text) - 1]


@pytest.mark.parametrize("unit", ["\u0301", "а", "ﬃ", " ", "\r", "\u200b", "a b c.\n", "a-\n"])
def test_long_runs_of_one_thing_are_handled(unit):
    text = unit * (280_000 // len(unit))
    last = examine(text).readings[-1]
    assert last.to_original(np.array([len(last.text)]))[0] == len(text)


PIECES = [
    *" \t\r\n\xad\u200b\u200d\u0301\ud800\udc00\0ﬃ’•–жаe-.1,*>#天İßＡ",
    *("some more words ", "Stop. ", "AND THE ", " the* ", "\n> ", "of\n\n"),
]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=80).map("".join))
def test_any_text_gives_valid_weights_and_offsets(text):
    readings = examine(text).readings
    assert readings[0].text == text
    assert sum(reading.weight for reading in readings) <= 1
    for reading in readings:
        origins = reading.to_original(np.arange(len(reading.text) + 1))
        assert origins[0] >= 0
        assert origins[-1] == len(text)
        assert (np.diff(origins) >= 0).all()
        assert all(
            text[at] == "w" for at, c in zip(origins, reading.text, strict=False) if c == "w"
        )
