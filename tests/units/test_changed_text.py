"""Changes that leave the words readable must not hide a mark, nor raise false alarms."""

import random
import re
import textwrap

import numpy as np
import pytest
from marking import WORDS, marked_words, numbered_key

from benchmarks.common import changes
from benchmarks.common.changes import CHANGES
from pivotmark import Verifier
from pivotmark.units.repair import examine

ANSWER = """\
The harbour of Bristol was once the busiest in England, and the merchants who ran it grew rich on \
a trade that reached from Ireland to the United States. Ships came in on the tide, unloaded at the \
quay and waited for a wind. It wasn't an easy place to work, because the river fell by thirty feet \
twice a day and left the hulls of the ships lying in the mud.

**The Floating Harbour**

In 1809 the city closed the river with locks, so that the water stayed at one level. The plan was \
costly, and the fees that paid for it drove much of the business to Liverpool. Still, the docks \
stayed open for a further century and a half. Two things came of the scheme:

1. **A Safer Berth**: Vessels could stay afloat, and the work of loading went on at all hours.

2. **A Lasting Landmark**: The basin is now the heart of the town, lined with museums and cafés.

I think that the story shows how a clever answer to one problem can become the cause of the next."""
CHINESE = (
    "港口曾经是这座城市最繁忙的地方，商人们靠着海上贸易积累了大量财富。船只随着潮水进港，"
    "在码头卸货，然后等待合适的风向。由于河水每天两次大幅下降，这里的工作并不轻松。\n\n"
    "后来人们修建了船闸，使水位保持稳定。这项工程花费巨大，许多生意因此转到了别的港口。"
    "尽管如此，码头仍然开放了一百多年，如今已经成为市中心的一部分，两岸都是博物馆和咖啡馆。"
)
RUSSIAN = (
    "Когда-то этот порт был самым оживлённым в стране, и купцы быстро богатели на морской "
    "торговле. Корабли входили с приливом, разгружались у причала и ждали попутного ветра. "
    "Работать здесь было трудно, потому что река дважды в день уходила. Потом город построил "
    "шлюзы, и вода осталась на одном уровне. Это стоило дорого, но порт работал ещё целый век."
)


def windows(text):
    """Runs of five words, marks and spaces, which is about what a key sees."""
    parts = re.findall(r" ?\w+| ?[^\w\s]+|\s", text)
    return set(zip(*(parts[start:] for start in range(5)), strict=False))


def share_kept(changed, text=ANSWER):
    readings = examine(changed).readings
    return max(len(windows(r.text) & windows(text)) / len(windows(text)) for r in readings)


@pytest.mark.parametrize("name", CHANGES)
def test_some_reading_has_most_of_the_text_back(name):
    assert share_kept(CHANGES[name](ANSWER)) > 0.8


@pytest.mark.parametrize("change", [str.upper, str.lower, str.title, changes.random_case(0.5)])
def test_capitals_return_to_sentences_headings_labels_and_names(change):
    as_given, recased = examine(change(ANSWER)).readings
    assert (recased.text, recased.repairs) == (ANSWER, ("case",))
    assert as_given.weight + recased.weight <= 1


@pytest.mark.parametrize("text", [ANSWER, CHINESE, RUSSIAN])
def test_clean_text_has_one_reading(text):
    assert len(examine(text).readings) == 1


@pytest.mark.parametrize(
    "change",
    [
        changes.cut_every(12),
        changes.cut_every(38),
        changes.chain(changes.cut_every(20), changes.each_line("> {}")),
        changes.sometimes(r"\w", lambda c, _: c + " "),
        changes.sometimes(r"\w\w", lambda c, _: c + "*"),
        changes.sometimes(r"\w", lambda c, _: c + "\u200b"),
        lambda text: text.replace("人", "\u2f08").replace("大", "\u2f24").replace("水", "\u2f54"),
    ],
)
def test_chinese_comes_back_whole(change):
    assert CHINESE in [reading.text for reading in examine(change(CHINESE)).readings]


@pytest.mark.parametrize("change", [str.upper, str.lower, changes.wrapped(18)])
def test_russian_comes_back_whole(change):
    assert RUSSIAN in [reading.text for reading in examine(change(RUSSIAN)).readings]


@pytest.mark.parametrize(
    "name", ["UPPER CASE", "lower case", "* after every word", "Wrapped at 20 behind > >"]
)
def test_a_changed_passage_in_a_long_text_is_repaired_with_its_offsets(name):
    padding = (RUSSIAN + "\n\n") * 60
    text = padding + CHANGES[name](ANSWER) + "\n\n" + padding
    reading = examine(text).readings[1]
    assert len(windows(reading.text) & windows(ANSWER)) > 0.9 * len(windows(ANSWER))
    start = reading.text.index("merchants")
    begin, end = reading.to_original(np.array([start, start + 9]))
    assert text[begin:end].lower() == "merchants"


def test_a_marked_text_is_detected_and_located_after_several_changes(key):
    marked = marked_words(key, 200)
    changed = CHANGES["Random case, symbols, wrapped, blank lines"](marked)
    assert not Verifier(key, repair=False).check(changed).detected
    result = Verifier(key).check(changed)
    assert result.detected
    assert {"case", "stray symbols", "hard wraps"} <= set(result.repairs)
    assert sum(end - start for start, end, *_ in result.passages) > 0.9 * len(changed)


def test_the_level_holds_where_four_unrelated_readings_are_tested():
    rng = random.Random(0)
    texts = [
        textwrap.fill(" ".join(f"{word}’s" for word in rng.choices(WORDS, k=60)).upper(), 50)
        for _ in range(250)
    ]
    texts = [changes.cyrillic(0.5)(changes.random_case(0.5)(text)) for text in texts]
    assert {len(examine(text).readings) for text in texts} == {4}
    results = [Verifier(numbered_key(number), test="ars").check_many(texts) for number in range(16)]
    pvalues = 10 ** np.array([[result.log10_pvalue for result in each] for each in results])
    # Unpaid, four readings would give nearly 20%. The bounds are three standard errors wide.
    assert 0.035 < (pvalues <= 0.05).mean() < 0.061
