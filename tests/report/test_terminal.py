import pytest
from marking import word_key

from pivotmark import Verifier
from pivotmark.documents.document import Document
from pivotmark.report.terminal import show
from pivotmark.verify.result import Intact, Passage, Result, Share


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
