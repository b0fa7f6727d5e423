import html

import numpy as np
import pytest

from pivotmark.units.repair import examine
from pivotmark.units.words import WORDS

PLAIN = "The keeper's cat slept on the papers of a clerk for years & nobody in the office minded."
NOTED = PLAIN.replace(" cat", " cat[1]").replace("papers", "papers [2, 3]") + "[14]"
ESCAPED = html.escape(PLAIN).replace(" ", "&nbsp;")


@pytest.mark.parametrize(
    ("repair", "text"),
    [
        ("entities", ESCAPED),
        ("entities", html.escape(ESCAPED)),
        ("entities", PLAIN.replace("e", "&#101;")),
        ("footnote numbers", NOTED),
        ("strewn commas", PLAIN.replace("the ", "the, ").replace("slept", "slept,")),
    ],
)
def test_clutter_is_cleared_in_a_reading_that_is_paid_for(repair, text):
    given, *others = examine(text).readings
    assert (given.text, others[-1].text, others[-1].repairs) == (text, PLAIN, (repair,))
    assert given.weight + sum(each.weight for each in others) == pytest.approx(1)
    start, end = others[-1].to_original(np.array([PLAIN.index("nobody"), len(PLAIN)]))
    assert (start, end) == (text.index("nobody"), len(text))


def test_what_is_cleared_is_then_repaired():
    text = PLAIN.replace("at", "a&#8203;t").replace("'", "&rsquo;")
    readings, findings = examine(text)
    assert (readings[1].text, findings) == (PLAIN, {"invisible": 1})
    assert readings[1].to_original(np.array([PLAIN.index("slept")]))[0] == text.index("slept")


@pytest.mark.parametrize(
    "text",
    [
        "R&D; AT&T; and Q&A; are no entities.",
        "total = row[1] + row[2] * row[3] - x[4]",
        "Well, apples, pears, plums, and figs are what it is for, she said.",
    ],
)
def test_ordinary_signs_are_no_clutter(text):
    assert len(examine(text).readings) == 1


def test_words_are_read_without_entities_too():
    given, cleared = WORDS.examine(ESCAPED).readings
    assert (cleared.text, given.weight + cleared.weight) == (PLAIN, 1)
    assert len(WORDS.examine(NOTED).readings) == 1


@pytest.mark.parametrize("examined", [examine, WORDS.examine])
@pytest.mark.parametrize(
    ("text", "findings"),
    [
        (PLAIN + " p\u0430y\u200b\u2060", {"invisible": 2, "look_alike": 1}),
        (PLAIN + " “Ça va”, привет, 你好。", {}),
        ("\u202bשלום עולם\u202a ,\u202c\u200fשלום\u200f\u202c", {}),
        ("\u202bשלום\u202e עולם\u200b\u202c", {"invisible": 2}),
        ("\u202a" + PLAIN + "\u202c", {"invisible": 2}),
    ],
)
def test_words_and_tokens_report_the_same_findings(examined, text, findings):
    assert examined(text).findings == findings
