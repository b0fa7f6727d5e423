import io
import zipfile

import openpyxl
import pytest

from pivotmark.documents.inputs import read_bytes, read_inputs

FORM = [
    ["Timestamp", "Email Address", "1. Explain", "2. Reflect\non it"],
    ["2027/01/02 10:00", "ann@example.org", "One,\n\ntwo.", "Three."],
    ["", "", "", ""],
    ["2027/01/02 10:01", "bob@example.org", "Four.", "Five."],
]
FORM_CSV = "".join(",".join(f'"{cell}"' for cell in row) + "\r\n" for row in FORM).encode()


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([cell or None for cell in row])
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def ods(rows, row_attribute=""):
    def cell(text):
        lines = "".join(f"<text:p>{line}</text:p>" for line in text.split("\n"))
        return f'<table:table-cell office:value-type="string">{lines}</table:table-cell>'

    body = "".join(
        f"<table:table-row {row_attribute}>{''.join(map(cell, row))}</table:table-row>"
        for row in rows
    )
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        package.writestr("content.xml", f'<table:table table:name="S">{body}</table:table>')
    return saved.getvalue()


def texts(name, data, **options):
    return [(each.id, each.error or each.text) for each in read_bytes(name, data, **options)]


@pytest.mark.parametrize(
    ("name", "data"),
    [("f.csv", FORM_CSV), ("f.txt", FORM_CSV), ("f.xlsx", xlsx(S=FORM)), ("f.ods", ods(FORM))],
    ids=["csv", "txt", "xlsx", "ods"],
)
def test_every_column_is_checked_and_rows_are_called_as_a_spreadsheet_shows_them(name, data):
    documents = list(read_bytes(name, data, column=["1. explain", "2. Reflect on it"]))
    assert [(each.id, each.text) for each in documents] == [
        (f"{name} row 2 (ann@example.org): 1. Explain", "One,\n\ntwo."),
        (f"{name} row 2 (ann@example.org): 2. Reflect on it", "Three."),
        (f"{name} row 4 (bob@example.org): 1. Explain", "Four."),
        (f"{name} row 4 (bob@example.org): 2. Reflect on it", "Five."),
    ]
    assert (documents[2].row_name, documents[2].column) == ("bob@example.org", "1. Explain")


def test_an_id_column_names_rows_and_a_mistyped_column_is_an_error():
    found = texts("f.csv", FORM_CSV, column=["1. Explain", "3."], id_column="email address")
    assert "no column '3.'" in found[0][1]
    assert [name for name, _ in found] == ["f.csv", "ann@example.org", "bob@example.org"]
    ((_, error),) = texts("f.csv", FORM_CSV, column="1. Explain", id_column="who")
    assert "--id-column" in error


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("Course name,Student,text\nArt,Ann,a\nArt,Bob,b\n", "t.csv row 3 (Bob)"),
        ("when,score,wer,text\n2027-01-02,1.5,Ann,a\n2027-01-03,2,Bob,b\n", "t.csv row 3 (Bob)"),
        ("sep=;\nMarch\n\nscore;text\n1;a\n2;b\n", "t.csv row 5"),
    ],
)
def test_the_cell_beside_a_rows_number_tells_people_apart(table, expected):
    assert texts("t.csv", table.encode())[-1] == (expected, "b")


def test_a_stray_quote_does_not_give_one_row_anothers_text():
    rows = [("r1", '"An opening, never closed'), ("r2", "Marked."), ("r3", 'she is 5 ft 6"')]
    rows += [("r4", '"Hello," she said.')]
    data = "".join(f"{name}\t{text}\n" for name, text in [("id", "text"), *rows]).encode()
    assert texts("t.tsv", data) == rows


@pytest.mark.parametrize("name", ["t.tsv", "t.txt"])
@pytest.mark.parametrize("column", [None, "text"])
def test_excels_tab_delimited_text_keeps_its_quoted_paragraphs(name, column):
    data = b'id\ttext\r\nr1\t"He said ""no"".\n\tAnd left."\r\nr2\tPlain.\r\n'
    assert texts(name, data, column=column) == [
        ("r1", 'He said "no".\n\tAnd left.'),
        ("r2", "Plain."),
    ]


@pytest.mark.parametrize("essay", ["Text, however, is slow.\nIt is.\n", "Text\n\nAn essay.\n"])
def test_an_essay_beside_a_table_stays_an_essay(essay):
    assert texts("e.txt", essay.encode(), column="text") == [("e.txt", essay)]


def test_each_sheet_is_named_and_none_with_answers_is_passed_over():
    data = xlsx(
        Notes=[["Due in March"]],
        A=[[], [], ["", "id", "text"], ["", 1042, "a"], ["", "", "b"]],
        B=[["name", "essay"], ["Ann", "word " * 50]],
    )
    first, second, (name, error) = texts("b.xlsx", data)
    assert (first, second, name) == (("1042", "a"), ("b.xlsx [A] row 5", "b"), "b.xlsx [B]")
    assert "(found: 'name', 'essay')" in error


def test_a_small_workbook_that_would_fill_the_memory_is_refused():
    far = openpyxl.Workbook()
    far.active["A1"], far.active["ALL90000"] = "text", "a"
    far.save(saved := io.BytesIO())
    repeated = ods([["word " * 1000]], 'table:number-rows-repeated="1000000"')
    with zipfile.ZipFile(shared := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("xl/workbook.xml", "")
        package.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'a' * 30_000}</t></si></sst>")
        package.writestr("xl/worksheets/sheet1.xml", '<c t="s"><v>0</v></c>' * 4000)
    for data in (saved.getvalue(), repeated, shared.getvalue()):
        assert "swells" in texts("b", data)[0][1]


def test_namesakes_are_told_apart_by_their_rows():
    rows = [
        ("Ann", "One."),
        ("Bo", "Two."),
        ("Ann", "Three."),
        *enumerate(["x"] * 200),
        ("Bo", "y"),
    ]
    table = "name,text\n" + "".join(f"{name},{text}\n" for name, text in rows)
    found = list(read_bytes("a.csv", table.encode(), id_column="name"))
    assert [each.id for each in (*found[:3], found[-1])] == [
        "a.csv row 2 (Ann)",
        "Bo",
        "a.csv row 4 (Ann)",
        "a.csv row 205 (Bo)",
    ]
    assert found[2].row_name == "Ann"


def test_an_id_that_an_earlier_file_has_names_its_own_file(tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n17,One.\n")
    (tmp_path / "b.csv").write_text("id,text\n17,Two.\n18,Three.\n")
    assert [each.id for each in read_inputs(tmp_path)] == ["17", f"{tmp_path / 'b.csv'}: 17", "18"]


def test_a_mistyped_column_is_an_error_for_tabbed_answers_but_not_for_prose():
    long = "word " * 50
    (table,) = read_bytes("a.txt", f"who\tessay\nAnn\t{long}\nBo\t{long}\n".encode(), column="esay")
    assert "no column 'esay'" in table.error
    for prose in (f"1.\tTitle\n2.\t{long}\n3.\t{long}\n", f"Q\tWhy?\nA\t{long}\nQ\tOh.\n"):
        (document,) = read_bytes("a.txt", prose.encode(), column="esay")
        assert document.text == prose
