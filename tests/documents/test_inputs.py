import csv
import hashlib
import io
import json
import os
import sys

import pytest

from pivotmark.documents import lines
from pivotmark.documents.inputs import read_bytes, read_inputs
from pivotmark.documents.readers import source

TEXT = 'The café’s owner said, "we are open"; nobody came.\r\n\r\nIt was a quiet day in town.'


def outcomes(documents):
    return [(doc.id, "error" if doc.error else doc.ids or doc.text) for doc in documents]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_text_arrives_as_given_in_any_encoding(encoding):
    data = TEXT.encode(encoding)
    (document,) = read_bytes("a.txt", data)
    assert (document.text, document.sha256) == (TEXT, hashlib.sha256(data).hexdigest())


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace(" ", " \u200b"),
        TEXT.replace("e", "е"),
        "\x1b[31mé",
        "stray\x01 symbols\x02 é" * 20,
        TEXT.translate(str.maketrans("aceopxy", "асеорху")) * 9,
        "On Friday, fishermen rescued the\u200b people who were adrift near the coast. " * 40,
    ],
)
def test_tampered_utf8_is_not_taken_for_another_encoding(text):
    assert next(read_bytes("a.txt", text.encode())).text == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (
            "========\nManagers\n========\n\n.. class:: ``A()``\n\nIt’s “**the**” way.\n" * 9,
            "cp1252",
        ),
        ("Это обычный русский текст, сохранённый давно.", "cp1251"),
        ("这是一个很普通的中文句子，用来测试编码。", "gb18030"),
    ],
)
def test_what_windows_saved_is_read(text, encoding):
    assert next(read_bytes("a.txt", text.encode(encoding))).text == text


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", b"", "empty"),
        ("a.txt", b" \n", "no text"),
        ("a.txt", b"\xef\xbb\xbf", "no text"),
        ("a.bin", bytes(range(256)) * 4, "binary"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "encrypted"),
        ("a.7z", b"7z\xbc\xaf\x27\x1c\0", "7z archive"),
        ("a.jsonl", b"\n\n", "no text"),
        ("a.json", b'{\n"text": ', "broken JSON"),
        ("a.csv", b"name;answer\n1;hello\n", "'name', 'answer'"),
        ("a.csv", b"text,Text\n1,2\n", "2 columns"),
    ],
)
def test_a_useless_file_is_one_named_error(name, data, cause):
    (document,) = read_bytes(name, data)
    assert (document.id, document.text) == (name, None)
    assert cause in document.error


def test_a_file_or_row_past_the_limit_is_refused_and_other_rows_go_on(monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 2000)
    monkeypatch.setattr(lines, "MAX_BYTES", 2000)
    assert "limit" in next(read_bytes("a.txt", b"word " * 401)).error
    rows = "".join(json.dumps({"text": "x" * size}) + "\n" for size in (1500, 5000, 1500))
    documents = list(read_bytes("a.jsonl", rows.encode()))
    assert [bool(document.error) for document in documents] == [False, True, False]


def test_a_folder_is_read_in_order_and_nothing_visible_is_dropped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("in/sub", "in/.git", "none"):
        os.makedirs(folder)
    for name in ("b.txt", "sub/c.md", "a.PDF", ".hidden", ".git/HEAD", "~$lock.docx"):
        (tmp_path / "in" / name).write_text("hello")
    os.symlink("..", "in/sub/loop")
    os.mkfifo("in/pipe")
    assert outcomes(read_inputs(["in", "missing.txt", "none"])) == [
        ("in/a.PDF", "error"),
        ("in/b.txt", "hello"),
        ("in/pipe", "error"),
        ("in/sub/c.md", "hello"),
        ("missing.txt", "error"),
        ("none", "error"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_bad_json_row_spoils_only_itself(encoding):
    rows = [
        '{"id": 0, "text": "one\u2028line", "prompt": "why?"}',
        '{"text": ',
        "",
        '{"ids": [1, 2], "text": "loses"}',
        "[1]",
        '{"text": 5}',
        '{"ids": "1 2"}',
        '{"text": " "}',
        "[" * 100_000,
        '{"ID": "last", "Text": "end"}',
    ]
    documents = list(read_bytes("r.jsonl", "\r\n".join(rows).encode(encoding)))
    assert outcomes(documents) == [
        (0, "one\u2028line"),
        ("r.jsonl:2", "error"),
        ("r.jsonl:4", [1, 2]),
        *((f"r.jsonl:{line}", "error") for line in range(5, 10)),
        ("last", "end"),
    ]
    assert documents[0].prompt == "why?"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.jsonl", b'[\n{"text": "MK"}\n]\n'),
        ("a.jsonl", b'[{"role": "assistant", "content": "MK"}]\n[{"role": "ai", "content": "MK"}]'),
        ("a.txt", b'data: {"choices": [{"text": "MK"}]}\r\rdata: [DONE]\r'),
        ("a.fasta", b">one\nMK\n"),
        ("a.csv", b"text,note\nMK,%s\0\n" % (b"padded " * 9)),
    ],
)
def test_a_file_in_an_unusual_form_is_read_and_has_its_digest(name, data):
    found = {(document.text, document.sha256) for document in read_bytes(name, data)}
    assert found == {("MK", hashlib.sha256(data).hexdigest())}


def test_a_json_row_that_is_not_utf8_is_named():
    bad, good = read_bytes("r.jsonl", '{"text": "café"}\n{"text": "tea"}'.encode("cp1252"))
    assert "UTF-8" in bad.error
    assert good.text == "tea"


def test_a_chosen_column_wins_over_ids():
    (document,) = read_bytes("r.jsonl", b'{"ids": [1], "answer": "yes"}', column="Answer")
    assert (document.text, document.ids) == ("yes", None)


def test_json_rows_stream_from_a_pipe_that_is_still_open(monkeypatch):
    reading, writing = os.pipe()
    with open(reading) as stdin, open(writing, "w") as feeder:
        monkeypatch.setattr(sys, "stdin", stdin)
        print(json.dumps({"text": "word " * 300}), file=feeder, flush=True)
        assert next(read_inputs(["-"])).text == "word " * 300


@pytest.mark.parametrize(
    ("data", "column", "expected"),
    [
        (b"just words\n", None, ["just words\n"]),
        (b'```json\n{"text": "a"}', None, ['```json\n{"text": "a"}']),
        (b'oops\n{"text": "a"}', None, ["error", "a"]),
        (b'[\n {"text": "a"},\n {"text": "b"}\n]', None, ["a", "b"]),
        (b"<!DOCTYPE html><p>a</p>", None, ["a"]),
        (b"n,answer\n1,a\n", "answer", ["a"]),
    ],
)
def test_standard_input_is_known_by_its_opening(data, column, expected):
    assert [found for _, found in outcomes(read_bytes("-", data, column=column))] == expected


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("above", ["", "Answers, March\r\n\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_table_reads_the_same_however_it_was_saved(separator, above, encoding):
    saved = io.StringIO()
    rows = [["ID", "TEXT "], ["007", TEXT], ["", ""], ["8", " =1+1"]]
    csv.writer(saved, delimiter=separator).writerows(rows)
    documents = read_bytes("t.csv", (above + saved.getvalue()).encode(encoding))
    assert outcomes(documents) == [("007", TEXT), ("8", " =1+1")]


def test_a_table_never_cuts_a_text_short():
    assert outcomes(read_bytes("t.csv", b"text\nyes, and more\n")) == [
        ("t.csv row 2", "yes, and more")
    ]
    data = b'id,text\n1,yes, and more\n2,fine\n3,"never closed\n'
    expected = [("t.csv row 2", "error"), ("2", "fine"), ("t.csv row 4", "error")]
    assert outcomes(read_bytes("t.csv", data)) == expected


def test_rows_keep_long_ids_and_may_hold_what_only_python_writes():
    rows = [{"id": 10**25 + 1, "text": "a"}, {"id": 2, "text": "b\ud800", "score": float("nan")}]
    data = "\n".join(map(json.dumps, rows)).encode()
    assert outcomes(read_bytes("a.jsonl", data)) == [(row["id"], row["text"]) for row in rows]
