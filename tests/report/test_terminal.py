from dataclasses import replace

import pytest
from marking import marked_words, word_key

from pivotmark import Verifier
from pivotmark.documents.document import Document
from pivotmark.report.terminal import show
from pivotmark.verify.result import Intact, Passage, Result, Share, Span


@pytest.fixture
def shown(capsys):
    def shown(*checked):
        show(checked, Verifier(word_key(0)))
        return " ".join(capsys.readouterr().out.split())

    return shown


def detected(text, *spans, name="essay.pdf"):
    passages = tuple(Passage(start, end, -400.0, "bot", page=3) for start, end in spans)
    result = Result(
        name,
        "detected",
        -400.0,
        "auto",
        "bot",
        90,
        80,
        Share(0.25, 0.2, 0.3),
        passages,
        Intact(0.619),
        repairs=("hard wraps",),
        findings={"look_alike": 2},
    )
    return Document(text=text), result


def test_a_detection_is_explained(shown):
    out = shown(detected("before marked words after", (7, 19)))
    for part in ("Watermark detected", "10⁻⁴⁰⁰", "█████░", "at least 61%", "lower bound", "page 3"):
        assert part in out
    for part in ("before »marked words« after", "hard wraps", "2 look-alike characters"):
        assert part in out


def test_many_documents_get_a_summary_and_the_caveat(shown):
    clean = [(Document(), Result(number, "not_detected", -0.3)) for number in range(30)]
    out = shown(*clean, (Document(), Result("scan.pdf", "error", error="the PDF is a scan")))
    assert "scan.pdf: Could not be checked (the PDF is a scan)" in out
    assert "31 documents: 30 not detected, 1 could not be checked" in out
    assert "at most 0.003" in out
    assert '"Not detected" is not "human"' in out


def test_a_long_document_is_shown_in_brief(shown):
    spans = [(start, start + 5000) for start in range(0, 1_000_000, 10_000)]
    out = shown(detected("word " * 200_000, *spans))
    assert len(out) < 6000
    assert "95 weaker passages" in out


def test_escapes_and_markup_stay_text(shown):
    hostile = "\x1b[2J[bold]:smile:\u202e\ud800"
    out = shown(detected(hostile, (0, len(hostile)), name=hostile))
    assert out.count(r"\x1b[2J[bold]:smile:\u202e\ud800") == 2


def test_shared_text_is_named_once_and_a_miss_and_a_short_text_are_explained(shown):
    key = word_key(0)
    verifier, task = Verifier(key), marked_words(key, 80)
    own = [marked_words(word_key(number), 60) for number in (1, 2)]
    out = shown(*verifier.check_together(f"{task}\n\n{text}" for text in own))
    assert out.count("only in shared text (shared text 1; its own text: no watermark") == 2
    assert out.count(task[:50]) == 1
    assert "Flagged: 1 shared text, and 0 documents" in out
    assert "would be missed about 3 times in 10" in shown(*verifier.check_each([own[0]]))
    assert "a verdict needs 12" in shown(*verifier.check_each(["Too few words."]))


def test_a_sentence_without_evidence_stands_outside_the_brackets(shown):
    document, result = detected("Marked words. Added ones. Marked again.", (0, 39))
    out = shown((document, replace(result, unproven=(Span(14, 25),))))
    assert "»Marked words.« Added ones. »Marked again.«" in out
    assert "14 to 25: Added ones." in out


def test_a_bound_that_says_nothing_is_left_out(shown):
    document, result = detected("marked words", (0, 12))
    assert "Intact" not in shown((document, replace(result, intact=Intact(0.004))))
