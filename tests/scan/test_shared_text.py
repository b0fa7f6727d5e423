import json
import random
import re

import pytest
from marking import WORDS, marked_words

from pivotmark import Document, PivotmarkError, Verifier
from pivotmark.scan.folder import Folder


@pytest.fixture(scope="module")
def texts(key):
    """Every fourth quotes the first, and every fourth is a marked answer of its own."""
    rng, task = random.Random(0), marked_words(key, 90)
    own = [" ".join(rng.choices(WORDS, k=80)) for _ in range(24)]
    own[1::4] = [marked_words(key, 60, seed) for seed in range(1, 7)]
    own[2::4] = [f"{task}\n\n{text}" for text in own[2::4]]
    return [task, *own[1:]]


@pytest.fixture
def essays(texts, tmp_path):
    rows = (json.dumps({"id": f"d{n}", "text": text}) for n, text in enumerate(texts))
    (path := tmp_path / "essays.jsonl").write_text("\n".join(rows))
    return path


def test_a_scan_flags_as_detect_does_and_reaches_every_detection(
    scan, key, texts, essays, tmp_path, monkeypatch
):
    monkeypatch.setattr("pivotmark.scan.summary._ON_A_PAGE", 5)
    monkeypatch.setattr("pivotmark.scan.shared_text._WAVE", 1000)
    rows = scan(essays)
    results = [result for _, result in Verifier(key).check_together(texts)]
    assert [(row["flagged"], row["shared_with"], row["group"]) for row in rows] == [
        (result.flagged, result.shared_with, result.group) for result in results
    ]
    assert rows[2]["own"]["log10_pvalue"] == results[2].own.log10_pvalue
    page = tmp_path / "out/_summary.html"
    assert "Flagged: 1 shared text, and 6 documents" in page.read_text()
    listed, link = [], re.search('href="(_detected/.*?)"', page.read_text())
    while link:
        page = page.parent / link[1]
        listed += re.findall(r"<bdi>(d\d+)", page.read_text())
        link = re.search('href="([^"]*)">Next', page.read_text())
    assert listed == [row["id"] for row in rows if row["verdict"] == "detected"]


def test_a_scan_stopped_in_its_second_look_goes_on(scan, essays, monkeypatch):
    keep = Folder.keep_second

    def stop(folder, checked):
        keep(folder, checked)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(Folder, "keep_second", stop)
        with pytest.raises(KeyboardInterrupt):
            scan(essays)
    assert scan(essays) == scan(essays, output="undisturbed")


def test_a_scan_excludes_and_keeps_to_its_exclusions(scan, texts, essays):
    rows = scan(essays, exclude=(Document(texts[0], id="task.txt"),))
    assert [row["verdict"] for row in rows[:3]] == ["too_short", "detected", "not_detected"]
    assert rows[2]["excluded"] == [{"start": 0, "end": len(texts[0])}]
    assert not any(row["group"] for row in rows)
    with pytest.raises(PivotmarkError, match="excluded text"):
        scan(essays)


def test_a_second_look_finds_its_documents_among_files_with_the_same_row_numbers(
    scan, key, texts, tmp_path
):
    (folder := tmp_path / "essays").mkdir()
    for first in range(0, 24, 3):
        rows = (json.dumps({"text": text}) + "\n\n" for text in texts[first : first + 3])
        (folder / f"{first:02}é.jsonl").write_text("".join(rows))
    rows, checked = scan(folder, part_bytes=1 << 20), Verifier(key).check_together(texts)
    assert [row["own"] and row["own"]["log10_pvalue"] for row in rows] == [
        result.own and result.own.log10_pvalue for _, result in checked
    ]
