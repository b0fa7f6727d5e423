import json
import shutil
import textwrap
from pathlib import Path

import pytest

from pivotmark.cli.report_file import check_report_path
from pivotmark.errors import PivotmarkError

HUMAN = (
    "We left the harbour before dawn, with the tide against us and very little to eat. By noon "
    "the wind had dropped, and my brother began to mend the nets while I watched for the island."
)


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_folder_gives_one_row_a_file_and_a_report(run, key_path, marked_text, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    damaged = textwrap.fill(marked_text, 60).replace("e", "е").replace("\n", "\r\n")
    (folder / "a.txt").write_text(f"{HUMAN}\r\n\r\n{damaged}", encoding="utf-16", newline="")
    (folder / "b.pdf").write_text("not a PDF")
    (folder / "c.csv").write_text(f'id;Answer\nhuman;"{HUMAN}"\n')
    shutil.copy(key_path, folder / "d.txt")
    report = tmp_path / "report.html"

    done = run(
        "detect", "--key", key_path, "--json", "--column", "answer", "--report", report, folder
    )

    assert (done.returncode, done.stderr) == (1, "")
    assert [row["verdict"] for row in rows(done)] == ["detected", "error", "not_detected", "error"]
    marked = rows(done)[0]
    assert {"hard wraps", "look-alike letters"} <= set(marked["repairs"])
    assert marked["findings"] == {"look_alike": marked_text.count("e")}
    (passage,) = marked["passages"]
    assert passage["start"] == pytest.approx(len(HUMAN) + 4, abs=60)
    assert passage["end"] == pytest.approx(len(HUMAN) + 4 + len(damaged), abs=30)
    assert "000102030405" not in report.read_text()
    check_report_path(report, [])  # an earlier report may be replaced


def test_standard_input_and_no_repair(run, key_path, marked_text):
    hidden = marked_text.replace(" ", " \u200b")
    lines = "".join(json.dumps({"text": text}) + "\n" for text in (marked_text, hidden))
    done = run("detect", "--key", key_path, "--no-repair", "-", stdin=lines)
    assert (done.returncode, done.stderr) == (0, "")
    assert "-:1: Watermark detected" in done.stdout
    assert "-:2: No watermark detected" in done.stdout


def test_a_bad_report_path_is_found_before_any_work(run, tmp_path):
    done = run("detect", "--key", "unread.json", "--report", tmp_path / "no" / "r.html", "-")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("pivotmark: cannot write the report")


@pytest.mark.parametrize(
    ("report", "cause"),
    [
        ("in/page.html", "an input or a key"),
        ("link.html", "an input or a key"),
        ("key.json", "an input or a key"),
        ("thesis.html", "not an earlier report"),
        ("in", "a folder"),
    ],
)
def test_a_report_overwrites_nothing_of_value(report, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for name in ("in/page.html", "key.json", "thesis.html"):
        Path(name).write_text("precious")
    Path("link.html").symlink_to("in/page.html")
    with pytest.raises(PivotmarkError, match=cause):
        check_report_path(Path(report), ["in", "key.json", "-"])
