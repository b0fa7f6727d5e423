import gzip
import io
import json

import docx
import pytest
from typer.testing import CliRunner

from pivotmark.cli.app import app_for
from pivotmark.documents.arriving import arrivals
from pivotmark.documents.columns import Columns
from pivotmark.documents.following import follow


def word(text):
    document = docx.Document()
    document.add_paragraph(text)
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def event(piece):
    return f"data: {json.dumps({'choices': [{'delta': {'content': piece}}]})}\n\n".encode()


SAVED = {
    "a.docx": word,
    "a.txt.gz": lambda text: gzip.compress(text.encode()),
    "a.txt": lambda text: text.encode("utf-16"),
    "a.jsonl": lambda text: json.dumps({"text": text}).encode() + b"\n",
    "a.log": lambda text: b"".join(map(event, text)),
}


@pytest.fixture
def watch(key_path, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda number, handler: None)

    def watch(path):
        line = ["watch", "--key", str(key_path), "--stop", "--json", str(path)]
        done = CliRunner().invoke(app_for(), line)
        return done.exit_code, json.loads(done.stdout.splitlines()[-1])

    return watch


@pytest.mark.parametrize("name", SAVED)
def test_a_watch_reads_what_detect_reads(name, watch, marked_text, tmp_path):
    (path := tmp_path / name).write_bytes(SAVED[name](marked_text))
    status, end = watch(path)
    assert (status, end["verdict"]) == (0, "detected")


@pytest.mark.parametrize("data", [b"%PDF-1.7 " + b"broken words " * 99, bytes(range(256)) * 9])
def test_what_cannot_be_read_is_never_cleared(data, watch, tmp_path):
    (path := tmp_path / "a").write_bytes(data)
    status, end = watch(path)
    assert (status, end["verdict"], end["scored_tokens"]) == (1, "error", 0)


def test_a_log_gives_each_row_as_soon_as_it_is_whole(tmp_path):
    (path := tmp_path / "log.jsonl").write_text('{"text": "\\u73ca"}\n{"text": "b')
    rows = arrivals(str(path), Columns())
    assert next(rows) == "珊\n\n"
    with path.open("a") as file:
        file.write('"}\n')
    assert next(rows) == "b\n\n"


def test_a_file_that_is_overwritten_by_a_longer_one_is_read_from_its_start(tmp_path):
    (path := tmp_path / "log.txt").write_bytes(b"first")
    chunks = follow(str(path))
    assert next(chunks) == b"first"
    path.write_bytes(b"second and longer")
    assert next(chunks) == b"second and longer"
