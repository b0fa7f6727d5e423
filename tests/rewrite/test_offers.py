import pytest
from hypothesis import given
from hypothesis import strategies as st

from pivotmark.rewrite.edits import edited
from pivotmark.rewrite.offers import offers


def allowed(original, *wordings, loose=False):
    faults = offers(original, wordings, loose)
    return {edited(original, [edit]) for edit, fault in faults.items() if not fault}


@pytest.mark.parametrize(
    ("frame", "old", "new", "kind"),
    [
        ("It cost {} in the end.", "1200", "1300", "number"),
        ("It is 5 {} away from us.", "miles", "leagues", "number"),
        ("It took three {} to build.", "trips", "journeys", "number"),
        ("{} men came to the town.", "Twelve", "Eleven", "number"),
        ("{} left the town at dawn.", "Okonkwo", "He", "name"),
        ("{} left the town at dawn.", "Hope", "Faith", "name"),
        ("We met Mr. {} in the town.", "Little", "Small", "name"),
        ("We met {} in the town.", "her", "Anna", "name"),
        ("He said “{} later” to us.", "maybe", "perhaps", "quotation"),
        ("Call `{} x` before the rest.", "start", "begin", "code"),
        ("Set {} before the rest.", "max_size", "size", "code"),
        ("See [the {}](a.md) for more.", "story", "tale", "code"),
        ("It {} work at night.", "didn't", "did", "denial"),
        ("They {} leave at night.", "may", "must", "modality"),
        ("It is {} true of them.", "probably", "certainly", "modality"),
        ("The bridge {} open to cars.", "was", "is", "tense"),
        ("They {} the work at night.", "began", "start", "tense"),
        ("It is a {} town to the north.", "larger", "big", "degree"),
        ("We saw {} of the birds.", "some", "all", "degree"),
        ("They left {} the rain came.", "before", "after", "grammar"),
        ("We saw {} in the field.", "cows and sheep", "cows or sheep", "grammar"),
        ("The bridge is {} for cars.", "safe", "unsafe", "opposite"),
        ("We saw the {} in the field.", "old cows", "cows", "content"),
        ("We saw the {} in the field.", "cows", "old cows", "content"),
        ("We saw the {} in the field.", "cows", "cows\x1b", "shape"),
        ("We saw the {} in the field.", "cows", "<b>cows", "shape"),
    ],
)
def test_a_change_of_fact_is_refused_even_when_loose(frame, old, new, kind):
    assert set(offers(frame.format(old), [frame.format(new)], True).values()) == {kind}


@pytest.mark.parametrize(
    ("old", "new"), [("prosecute", "arrest"), ("buy", "sell"), ("defeat", "counter")]
)
def test_other_words_than_synonyms_pass_only_when_loose(old, new):
    original, wording = f"They want to {old} them.", f"They want to {new} them."
    assert allowed(original, wording) == set()
    assert allowed(original, wording, loose=True) == {wording}


def test_the_good_phrases_of_a_bad_wording_are_kept_apart():
    original = "However, the firm may begin the work in 2019."
    wording = "Sure! Here it is:\n\nNevertheless, the company must start the work in 2020."
    assert allowed(original, wording) == {
        "Nevertheless, the firm may begin the work in 2019.",
        "Nonetheless, the firm may begin the work in 2019.",
        "However, the company may begin the work in 2019.",
        "However, the firm may start the work in 2019.",
        "However, the firm may commence the work in 2019.",
    }


def test_articles_and_endings_fit_the_synonym():
    assert allowed("It was a huge wave.", "It was an enormous wave.") == {
        f"It was {words} wave." for words in ("an enormous", "an immense", "a massive", "a vast")
    }
    assert allowed("It was a threat.", "It was an obstacle.", loose=True) == {"It was an obstacle."}
    assert allowed("It has started to rain.", "It has commenced to rain.") == {
        "It has commenced to rain."  # "began" and "begun" cannot be told apart here
    }
    assert allowed("They are halting it.", "They are ceasing it.") == {
        "They are ceasing it.",
        "They are stopping it.",
    }


def test_loosely_a_synonym_is_found_in_another_order_but_words_never_trade_places():
    pair = "We bought it at noon.", "At noon it was purchased."
    assert allowed(*pair, loose=True) == {"We purchased it at noon."}
    assert not allowed(*pair)
    assert not allowed("The cats chased the dogs.", "The dogs chased the cats.", loose=True)


def test_a_term_of_art_stays():
    assert not allowed("Call this method on it.", "Call this technique on it.")


PIECES = st.lists(st.sampled_from(["a", "An", "big", "large", "huge", "vast", "İ", "5", ",", "'"]))


@given(PIECES, PIECES, st.booleans())
def test_any_reply_gives_edits_that_fit_the_sentence(ours, theirs, loose):
    original = " ".join(ours)
    for edit in offers(original, [" ".join(theirs)], loose):
        assert original[edit.start : edit.end] == edit.old != ""
