import random

import numpy as np
import pytest
from marking import WORDS, marked_ids, marked_words, numbered_key, word_key

from pivotmark import Document, Verifier
from pivotmark.verify.groups import Groups


def human(seed, length=80):
    return " ".join(random.Random(seed).choices(WORDS, k=length)) + "."


def together(verifier, texts, **options):
    checked = list(verifier.check_together(texts, **options))
    return [result for _, result in checked], list(Groups.of(checked))


@pytest.fixture(scope="module", params=[numbered_key, word_key])
def case(request):
    key = request.param(1)
    return Verifier(key), [marked_words(key, 100, seed) for seed in range(4)]


def test_a_quoted_assignment_is_flagged_once_and_a_marked_essay_by_itself(case):
    verifier, (task, answer, *_) = case
    essays = [f"{task}\n\n{own}" for own in (human(0), human(1), human(2), answer)]
    (*honest, marked, other, bad), (group,) = together(
        verifier, [*essays, human(3), Document(error="bad")]
    )
    for result in (*honest, marked):
        assert (result.verdict, result.shared_with, result.group) == ("detected", 3, 1)
        assert result.shared == ((0, pytest.approx(len(task), abs=12)),)
    assert [(each.own.verdict, each.flagged) for each in honest] == [("not_detected", False)] * 3
    assert marked.flagged
    assert marked.own.passages[0].start == pytest.approx(len(task), abs=12)
    assert (group.holders, group.members, group.flagged) == (4, 4, 1)
    assert task.startswith(group.excerpt.rstrip("…"))
    assert "shared_with" not in other.to_dict() | bad.to_dict()
    assert marked.log10_pvalue == verifier.check(essays[3]).log10_pvalue


def test_copies_are_one_group_whatever_cover_sheet_everyone_has(case):
    verifier, (answer, other, *_) = case
    own = [human(1), answer, human(2), answer.replace(". ", ".\n"), other, human(3)]
    results, (group,) = together(verifier, [f"{human(0, 50)}\n\n{text}" for text in own])
    assert [result.shared_with for result in results] == [None, 1, None, 1, None, None]
    assert [result.flagged for result in results] == [False] * 4 + [True, False]
    assert (group.holders, results[1].own.verdict) == (2, "too_short")


def test_answers_with_some_phrases_in_common_are_flagged_each(case):
    verifier, (common, *answers) = case
    opening = " ".join(common.split()[:30])
    results, groups = together(verifier, [f"{opening} {answer}" for answer in answers])
    assert [result.flagged for result in results] == [True] * 3
    assert not groups


def test_excluded_text_makes_no_group_and_hides_none(case):
    verifier, (task, answer, *_) = case
    essays = [f"{task}\n\n{own}" for own in (answer, human(0), answer)]
    results, _ = together(verifier.excluding(task), essays)
    assert [result.shared_with for result in results] == [1, None, 1]
    assert results[0].shared[0].start > len(task)


def test_a_group_goes_on_through_the_rounds_and_rows_do_not_wait_for_the_end(case):
    verifier, (task, *_) = case
    texts = [f"{task}\n\n{human(n)}" for n in range(12)]
    results, (group,) = together(verifier, texts, at_once=1000)
    assert not any(result.flagged for result in results)
    assert (results[0].shared_with < 5, results[-1].shared_with, group.holders) == (True, 11, 12)

    endless = (text for _ in iter(int, 1) for text in texts)
    assert next(verifier.check_together(endless, at_once=1000))[1].group == 1


def test_a_first_document_that_fills_a_round_is_remembered(case):
    verifier, (task, *_) = case
    results, _ = together(verifier, [f"{task}\n\n{human(n)}" for n in range(3)], at_once=1)
    assert [result.shared_with for result in results] == [None, 1, 2]


def test_copies_given_as_ids_are_a_group():
    key = numbered_key(1)
    one, other = marked_ids(key, 80), marked_ids(key, 80, seed=1)
    results, _ = together(Verifier(key), [one, other, one])
    assert [result.shared_with for result in results] == [1, None, 1]


def test_the_own_text_keeps_its_null_law():
    pvalues = []
    for number in range(30):
        key = word_key(number)
        task = marked_words(key, 80)
        essays = [f"{human(n, 30)} {task} {human(n + 50, 30)}" for n in range(20)]
        results, _ = together(Verifier(key, test="ars"), essays)
        pvalues += [10**result.own.log10_pvalue for result in results]
    assert np.histogram(pvalues, [0, 0.1, 0.5, 1])[0] == pytest.approx([60, 240, 300], abs=30)
