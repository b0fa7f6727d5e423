import numpy as np
import pytest
import torch
from marking import marked_ids, numbered_key
from scipy import stats

from pivotmark import Document, PivotmarkError, Verifier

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


def test_ids_in_any_container_win_over_text(key):
    ids, verifier = marked_ids(key, 80), Verifier(key)
    forms = [
        tuple(ids),
        np.array(ids),
        np.array(ids, np.uint16),
        torch.tensor(ids),
        Document("text", ids),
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
