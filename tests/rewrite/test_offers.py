import pytest
from hypothesis import given
from hypothesis import strategies as st

from pivotmark.rewrite.edits import edited
from pivotmark.rewrite.inflection import verb_forms
from pivotmark.rewrite.offers import offers


def allowed(original, *wordings, kind=None):
    offered = offers(original, wordings).items()
    return {edited(original, [e]) for e, o in offered if not o.fault and kind in (None, o.kind)}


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
        ("Ask {{{{ the {} here }}}} for more.", "story", "tale", "code"),
        ("So $a + {} - b$ is all.", "size", "width", "code"),
        ("Call <code>git {} x</code> first.", "start", "begin", "code"),
        ("It is &{}; to us.", "copy", "replica", "code"),
        ("We are :{}: about it.", "smile", "grin", "code"),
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
def test_a_change_of_fact_is_refused(frame, old, new, kind):
    original, wording = frame.format(old), frame.format(new)
    assert wording not in allowed(original, wording)
    assert {offer.fault for offer in offers(original, [wording]).values() if offer.votes} == {kind}


@pytest.mark.parametrize(
    ("sentence", "kept"),
    [
        ("He said “the huge wave came quickly” to many doctors.", "“the huge wave came quickly”"),
        ("Call `start large` and begin the big job.", "`start large`"),
        ("Grant often helps Mr. Little at the Big House.", "Grant "),
        ("We often help Mr. Little at the Big House.", "Mr. Little at the Big House"),
        ("It took about three trips, and many cars.", "three trips"),
    ],
)
def test_the_list_and_the_patterns_obey_the_same_rules(sentence, kept):
    assert (texts := allowed(sentence))
    assert all(kept in text for text in texts)


def test_the_good_phrases_of_a_bad_wording_are_kept_apart():
    original = "The firm may mend the weir in 2019."
    wording = "Sure! Here it is:\n\nThe firm must mend the dam in 2020."
    assert allowed(original, wording, kind="unlisted") == {"The firm may mend the dam in 2019."}


def test_no_word_is_said_twice():
    assert "We buy and buy land." not in allowed("We buy and purchase land.")
    assert "We buy land." in allowed("We purchase land.")


def test_words_never_trade_places():
    assert not allowed("The cats chased the dogs.", "The dogs chased the cats.", kind="unlisted")


def test_votes_are_the_share_of_the_wordings_that_agree():
    offered = offers("We saw a huge wave.", ["We saw a vast wave.", "We saw a huge wave."])
    assert {edit.new: offer.votes for edit, offer in offered.items() if offer.votes} == {
        "vast": 0.5
    }


@pytest.mark.parametrize(
    ("original", "expected"),
    [
        ("It was a huge wave.", "It was an enormous wave."),
        ("It was an enormous wave.", "It was a huge wave."),
        ("It has started to rain.", "It has begun to rain."),
        ("They are halting it.", "They are stopping it."),
        ("She allowed it.", "She permitted it."),
        ("Ask the doctors.", "Ask the physicians."),
        ("However, it rained.", "Even so, it rained."),
        ("Then I do not know.", "Then I don't know."),
        ("We do not know Ann’s name.", "We don’t know Ann’s name."),
        ("Then I am here.", "Then I'm here."),
        ("We know it rained.", "We know that it rained."),
        ("We doubt that rain fell.", "We doubt rain fell."),
        ("Mend the cart which was left in it.", "Mend the cart left in it."),
        ("It is for cows and sheep.", "It is for sheep and cows."),
        ("It is for cows, pigs, and sheep.", "It is for pigs, sheep, and cows."),
        ("The fire spread quickly.", "The fire quickly spread."),
        ("Mend the roof of the barn.", "Mend the barn's roof."),
        ("If it rains, we stay.", "If it rains, then we stay."),
        ("It rained, and we stayed.", "It rained; we stayed."),
        ("It is for cows and sheep.", "It is for both cows and sheep."),
        ("It is for cows and sheep.", "It is for cows and for sheep."),
        ("We came to sow and reap.", "We came to sow and to reap."),
        ("We came to sow.", "We came in order to sow."),
        ("We shut down the mill.", "We shut the mill down."),
    ],
)
def test_articles_endings_capitals_and_grammar_fit(original, expected):
    assert expected in allowed(original)


def test_no_edit_brings_in_a_form_of_be_that_may_not_agree():
    texts = allowed("The towns depend on it, and they are aware of that.")
    assert texts
    assert not any({"am", "be"} & {*text.split()} for text in texts)


def test_a_verb_that_hides_its_tense_stays():
    assert not {"They place it there.", "They placed it there."} & allowed("They put it there.")


@pytest.mark.parametrize(
    "forms",
    [
        "stop stops stopping stopped stopped",
        "limit limits limiting limited limited",
        "submit submits submitting submitted submitted",
        "offer offers offering offered offered",
        "try tries trying tried tried",
        "die dies dying died died",
        "agree agrees agreeing agreed agreed",
        "panic panics panicking panicked panicked",
        "go goes going went gone",
        "begin begins beginning began begun",
    ],
)
def test_verbs_are_inflected(forms):
    assert [word for (word,) in verb_forms(forms.split()[0])] == forms.split()


PIECES = st.lists(
    st.sampled_from([*"aİ5,'-’", "An", "big", "and", "that", "is", "huge", "the", "of"])
)


@given(PIECES, PIECES)
def test_any_reply_gives_edits_that_fit_the_sentence(ours, theirs):
    original = " ".join(ours)
    for edit in offers(original, [" ".join(theirs)]):
        assert original[edit.start : edit.end] == edit.old != ""
