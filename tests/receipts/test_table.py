import csv
import hashlib
import io

import openpyxl
import pytest

from pivotmark import Document, Result, render_table
from pivotmark.report import sheets

CONVERTED = [
    *("=1+1", " =1+1", "+44 20", "-1", "@SUM(A1)", "'quoted", "#N/A", "TRUE", "007", "1" * 20),
    *("1e5", "5%", "$5", "(5)", "1/2", "2024-01-05", "MARCH1", "5 Sept 2024", "12:30 PM"),
]
PLAIN = [
    "Zoë",
    "李明",
    "E123",
    "May",
    "01.txt",
    'a "b", c',
    "<r><t>x</t></r>",
    "http://example.org",
]


def rows_of(table, kind):
    if kind == "csv":
        assert table.startswith(b"\xef\xbb\xbf")
        return list(csv.DictReader(io.StringIO(table.decode("utf-8-sig"))))
    sheet = openpyxl.load_workbook(io.BytesIO(table)).active
    assert all(cell.data_type in "sn" for row in sheet for cell in row)
    names, *rows = sheet.values
    return [dict(zip(names, row, strict=True)) for row in rows]


def names_in(verifier, names, kind):
    checked = [(Document(row_name=name), Result(name, "too_short")) for name in names]
    return [row["who"] for row in rows_of(render_table(verifier, checked, kind), kind)]


def test_text_stays_text(verifier):
    assert names_in(verifier, CONVERTED + PLAIN, "xlsx") == CONVERTED + PLAIN
    assert names_in(verifier, CONVERTED + PLAIN, "csv") == [f"'{n}" for n in CONVERTED] + PLAIN
    assert names_in(verifier, ["a;=1+1"], "csv") == ["a;'=1+1"]


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_controls_and_very_long_cells(verifier, kind):
    controls, long = names_in(verifier, ["a\0\x1b\ud800\uffff\r\nb", "😀" * 50_000], kind)
    assert controls == r"a\x00\x1b\ud800\uffff b"
    assert long.endswith("😀…")
    assert len(long.encode("utf-16-le")) // 2 <= 32_767


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_tiny_p_value_is_not_zero(verifier, kind):
    checked = [(Document(), Result("a", "detected", log10)) for log10 in (-299.0, -5000.5)]
    small, tiny = rows_of(render_table(verifier, checked, kind), kind)
    assert float(small["p_value"]) == 1e-299
    assert (tiny["p_value"], float(tiny["log10_pvalue"])) == ("3.2 × 10⁻⁵⁰⁰¹", -5000.5)


def test_a_class(verifier, marked, unmarked):
    task, own = marked[:300], marked[300:]
    documents = [
        Document(own, id=1, row_name="Ada", column="Q1", findings={"hidden_text": 9}),
        Document(f"{task}\n\n{unmarked}", id=2),
        Document(task, id=3),
        Document("Hi", id=4),
        Document(id=5, error="the file is empty"),
    ]
    checked = list(verifier.check_together(documents))
    table = render_table(verifier, checked)
    ada, quoting, _, short, _ = rows = rows_of(table, "xlsx")
    assert [row["flagged"] for row in rows] == ["yes", "group only", "group only", "no", "no"]
    assert (ada["who"], ada["question"], ada["share"]) == ("Ada", "Q1", 1)
    assert ada["findings"] == "9 hidden-text characters"
    assert ada["text_sha256"] == hashlib.sha256(own.encode()).hexdigest()
    assert (quoting["shared_with"], quoting["own_verdict"]) == (1, "not_detected")
    assert quoting["shared_text"][:100] in task
    assert short["p_value"] is None
    assert openpyxl.load_workbook(io.BytesIO(table))["Shared texts"].max_row == 2

    public = render_table(verifier, checked, public=True)
    assert openpyxl.load_workbook(io.BytesIO(public)).sheetnames == ["Verdicts"]
    *_, last = rows_of(public, "xlsx")
    assert list(last) == ["document", "who", "question", "verdict", "unread", "error"]
    assert last["error"] == "the file is empty"


def test_rows_past_a_sheets_end_go_on_the_next(verifier, monkeypatch):
    monkeypatch.setattr(sheets, "_MOST_ROWS", 2)
    table = render_table(verifier, [(Document(), Result(n, "too_short")) for n in range(5)])
    assert [sheet.max_row for sheet in openpyxl.load_workbook(io.BytesIO(table))] == [3, 3, 2]
