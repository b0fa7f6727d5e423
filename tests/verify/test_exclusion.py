import random
import textwrap

import numpy as np
import pytest
from marking import WORDS, marked_ids, marked_words, numbered_key, word_key

from pivotmark import Document, PivotmarkError, Verifier


def human(seed, length=80):
    return " ".join(random.Random(seed).choices(WORDS, k=length)) + "."


@pytest.fixture(scope="module", params=[numbered_key, word_key])
def case(request):
    key = request.param(1)
    return key, marked_words(key, 150, seed=1), marked_words(key, 100, seed=2)


def in_pieces(text):
    words = text.split()
    pieces = [" ".join(words[n : n + 15]) for n in range(0, len(words), 15)]
    return " ".join(f'"{piece}" {human(n, 20)}' for n, piece in enumerate(reversed(pieces)))


def edited(text):
    return " ".join("indeed" if n % 9 == 4 else word for n, word in enumerate(text.split()))


def escaped(text):
    return text.replace(" ", "&nbsp;")


@pytest.mark.parametrize(
    "quoted", [str, in_pieces, edited, escaped, lambda text: textwrap.fill(text, 60)]
)
def test_a_quoted_assignment_is_no_evidence(case, quoted):
    key, task, _ = case
    essay = f"{human(100)}\n\n{quoted(task)}\n\n{human(101)}"
    assert Verifier(key).check(essay).detected
    result = Verifier(key, exclude=[task.upper()]).check(essay)
    assert result.verdict == "not_detected"
    assert result.log10_pvalue > -2.5
    assert result.scored_tokens > 140


def test_places_are_those_of_the_text_as_given(case):
    key, task, answer = case
    essay = f"{task}\n\n{human(0, 200)}\n\n{answer}"
    verifier = Verifier(key)
    result = verifier.excluding(task).check(essay)
    assert [essay[start:end] for start, end in result.excluded] == [task]
    (passage,) = result.passages
    assert passage.start == pytest.approx(essay.index(answer), abs=30)
    assert passage.end == len(essay)
    assert result.trial.along()[0].min() >= len(task)
    checked = len(essay) - len(task)
    assert result.share.estimate == pytest.approx((passage.end - passage.start) / checked)
    assert not verifier.check(essay).excluded


def test_excluded_text_within_a_passage_is_not_claimed(case):
    key, task, answer = case
    middle = answer.index(". ", 250) + 2
    result = Verifier(key, exclude=task).check(f"{answer[:middle]}{task} {answer[middle:]}")
    ((start, end),) = result.excluded
    assert any(span.start <= start and end <= span.end for span in result.unproven)


def test_nothing_but_excluded_text_is_too_short(case):
    key, task, _ = case
    results = Verifier(key, exclude=task).check_many([task, edited(task), Document(error="bad")])
    assert [result.verdict for result in results] == ["too_short", "too_short", "error"]


def test_ids_are_cut_too():
    key = numbered_key(1)
    task, own = marked_words(key, 100), marked_ids(key, 100)
    ids = key.unit.encode([task]).ids.tolist()
    result = Verifier(key, exclude=task).check(ids + own)
    assert result.excluded == ((0, len(ids)),)
    assert result.passages[0][:2] == (len(ids), len(ids) + 100)


def test_a_script_without_spaces_needs_more_than_a_few_characters_in_common():
    letters = random.Random(0).choices(range(0x4E00, 0x5200), k=400)
    task, own = ("".join(map(chr, part)) for part in (letters[:200], letters[200:]))
    essay = own[:100] + task[:5] + own[100:] + task[50:150]
    assert Verifier(word_key(1), exclude=task).check(essay).excluded == ((205, 305),)


@pytest.mark.parametrize(
    ("source", "cause"),
    [("Name:", "too short"), (Document(id="a.pdf", error="is damaged"), "a.pdf: is damaged")],
)
def test_a_useless_source_is_refused(source, cause):
    with pytest.raises(PivotmarkError, match=cause):
        Verifier(word_key(1), exclude=[source])


def test_the_rest_keeps_its_null_law():
    task = human(0, 60)
    essay = f"{human(1, 40)} {in_pieces(task)}"
    pvalues = [
        10 ** Verifier(word_key(n), test="ars", exclude=task).check(essay).log10_pvalue
        for n in range(300)
    ]
    assert np.histogram(pvalues, [0, 0.1, 0.5, 1])[0] == pytest.approx([30, 120, 150], abs=22)
