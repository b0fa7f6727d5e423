import pickle
from concurrent.futures import ProcessPoolExecutor
from dataclasses import FrozenInstanceError, asdict
from multiprocessing import get_context

import numpy as np
import pytest
import torch
from marking import marked_ids, numbered_key
from scipy import stats

from pivotmark import Document, PivotmarkError, Verifier
from pivotmark.documents.document import Unread

HUMAN = " ".join(
    f"Entry {n} of the ledger lists {n * 37 % 101} crates from dock {n % 7}." for n in range(90)
)


def test_marked_text_is_detected_under_its_key_alone(key, marked_text):
    result = Verifier(key).check(marked_text)
    assert (result.verdict, result.key, result.test) == ("detected", "test-key", "auto")
    assert result.share.estimate > 0.95
    other = Verifier(numbered_key(1)).check(marked_text)
    assert (other.verdict, other.share, other.passages) == ("not_detected", None, ())


@pytest.mark.parametrize("text", ["", " ", "Far too short to tell."])
def test_too_short(key, text):
    assert Verifier(key).check(text).verdict == "too_short"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_passages_index_the_text_as_given(key, marked_text, line_end):
    before = f"Überschrift 你好 🙂{line_end * 2}{HUMAN}{line_end * 2}"
    spaced = marked_text.replace(" ", "\xa0") if line_end == "\r\n" else marked_text
    (passage,) = Verifier(key).check(f"{before}{spaced}{line_end * 2}{HUMAN[::-1]}").passages
    assert passage.start == pytest.approx(len(before), abs=30)
    assert passage.end == pytest.approx(len(before) + len(spaced), abs=30)


def test_ids_in_any_container_give_one_result(key):
    ids, verifier = marked_ids(key, 80), Verifier(key)
    forms = [
        tuple(ids),
        np.array(ids),
        np.array(ids, np.uint16),
        torch.tensor(ids),
        Document(ids=ids),
    ]
    assert verifier.check_many(forms) == [verifier.check(ids)] * 5
    assert verifier.check(ids).passages[0].end == 80


def test_a_batch_gives_what_single_checks_give(key, marked_text):
    documents = [
        marked_text,
        "",
        HUMAN,
        marked_ids(key, 50),
        [],
        marked_text.replace(" ", "  "),
    ] * 30
    verifier = Verifier(key)
    assert verifier.check_many(iter(documents)) == [verifier.check(d) for d in documents[:6]] * 30


@pytest.mark.parametrize(
    "bad",
    [
        [1, 49152],
        [-1],
        [2**40],
        [1.5],
        ["1"],
        [[1, 2]],
        np.array([2**32 + 1]),
        np.ones(3),
        None,
        b"x",
    ],
)
def test_a_bad_document_is_an_error_and_the_rest_go_on(key, marked_text, bad):
    verifier = Verifier(key)
    results = verifier.check_many([marked_ids(key, 50), bad, marked_text])
    assert [result.verdict for result in results] == ["detected", "error", "detected"]
    with pytest.raises(PivotmarkError, match=r"vocabulary|expected text"):
        verifier.check(bad)


@pytest.mark.parametrize("options", [{"alpha": 0}, {"alpha": float("nan")}, {"test": "arse"}])
def test_bad_settings_are_refused_at_once(key, options):
    with pytest.raises(PivotmarkError, match=r"alpha|did you mean"):
        Verifier(key, **options)


def test_ars_is_exact_over_keys_on_repetitive_text_of_every_length():
    texts = ["All work and no play makes Jack a dull boy, said the old man twice.\n" * 60]
    texts += [HUMAN[:length] for length in (150, 600, 2400)]
    results = [Verifier(numbered_key(n), test="ars").check_many(texts) for n in range(300)]
    for column in zip(*results, strict=True):
        assert stats.kstest([10**result.log10_pvalue for result in column], "uniform").pvalue > 1e-3


def test_a_reference_turns_the_lower_bound_into_an_estimate(key):
    reference = [marked_ids(key, 400, seed) for seed in range(1, 5)]
    edited = np.array(marked_ids(key, 1200))
    edited[::12] = np.arange(1000, 1100)
    assert Verifier(key).check(edited).intact.estimate is None
    assert Verifier(key, reference=reference).check(edited).intact.estimate == pytest.approx(
        7 / 12, abs=0.08
    )
    with pytest.raises(PivotmarkError, match="shows no mark"):
        Verifier(key, reference=[HUMAN])


def test_ids_beside_a_text_serve_only_if_they_spell_it(key, marked_text):
    verifier, ids = Verifier(key), key.unit.encode([marked_text]).ids.tolist()
    for stray in (ids, [-1], [10**9], "ids"):
        assert verifier.check(Document(HUMAN, stray)) == verifier.check(HUMAN)
    assert verifier.check(Document(marked_text, [1, 2, 3])) == verifier.check(marked_text)
    letters = [int(key.unit.encode([letter]).ids[0]) for letter in marked_text]
    assert verifier.check(Document(marked_text, letters)).tokens == len(letters)


@pytest.mark.parametrize(
    ("text", "could_hold", "verdict"),
    [
        (HUMAN, True, "error"),
        ("A title", True, "error"),
        (HUMAN, False, "not_detected"),
        (None, True, "detected"),
    ],
)
def test_unread_text_is_never_cleared(key, marked_text, text, could_hold, verdict):
    document = Document(text or marked_text, unread=[Unread("page 2 (a scan)", could_hold)])
    row = Verifier(key).check_many([document])[0].to_dict()
    assert (row["verdict"], row["unread"]) == (verdict, ["page 2 (a scan)"])
    assert ("page 2" in row.get("error", "")) == (verdict == "error")
    assert (row["log10_pvalue"] is None) == (verdict == "error")


def test_a_result_is_frozen_and_its_evidence_stays_behind(key, marked_text):
    result = Verifier(key).check(marked_text)
    with pytest.raises(FrozenInstanceError):
        result.verdict = "not_detected"
    assert len(result.trial.along()[0]) == result.scored_tokens
    copy = pickle.loads(pickle.dumps(result))
    assert (copy, copy.trial) == (result, None)
    assert "trial" not in repr(result) + str(asdict(result)) + str(result.to_dict())


def test_a_verifier_works_in_a_process_pool(key, marked_text):
    verifier = Verifier(key, reference=[marked_text])
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert pool.submit(verifier.check, marked_text).result() == verifier.check(marked_text)
