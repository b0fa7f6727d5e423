import gzip
import io
import json
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pivotmark import PivotmarkError, Verifier
from pivotmark.documents.columns import Columns
from pivotmark.documents.inputs import read_inputs
from pivotmark.documents.readers import jsonl
from pivotmark.documents.readers.source import InputFile
from pivotmark.scan.blocks import StoredLines, read_blocks
from pivotmark.scan.corpus import File, list_bundles
from pivotmark.scan.parts import Job, Pending, read_parts


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def parquet(lines, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(list(map(json.loads, lines.splitlines()))), sink, **options)
    return sink.getvalue().to_pybytes()


SAVED = {
    "plain.jsonl": lambda lines: lines,
    "windows.jsonl": lambda lines: b"\xef\xbb\xbf" + lines.replace(b"\n", b"\r\n").rstrip(),
    "old-mac.jsonl": lambda lines: lines.replace(b"\n", b"\r"),
    "utf16.jsonl": lambda lines: lines.decode().encode("utf-16"),
    "c4.json.gz": gzip.compress,
    "joined.jsonl.gz": lambda lines: gzip.compress(lines[:999]) + gzip.compress(lines[999:]),
    "frames.jsonl.zst": lambda lines: zstd(lines[:999]) + zstd(lines[999:]),
    "one-group.parquet": parquet,
    "no-suffix": lambda lines: parquet(lines, row_group_size=7),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_format_gives_the_verifiers_results(name, scan, key, rows, lines, tmp_path):
    (path := tmp_path / name).write_bytes(SAVED[name](lines))
    results = Verifier(key).check_many([row["text"] for row in rows])
    found = scan(path)
    assert [(r["id"], r["file"], r["row"]) for r in found] == [
        (f"d{n}", str(path), n + 1) for n in range(60)
    ]
    for row, result in zip(found, [result.to_dict() for result in results], strict=True):
        for column in ("verdict", "log10_pvalue", "key", "tokens", "share"):
            assert row[column] == result[column]
        assert row["passages"] == [passage | {"page": None} for passage in result["passages"]]
    assert [n for n, row in enumerate(found) if row["passages"]] == list(range(0, 60, 10))


@pytest.mark.parametrize("name", ["plain.jsonl", "c4.json.gz", "one-group.parquet"])
def test_one_file_is_cut_into_parts(name, key, lines, tmp_path):
    (path := tmp_path / name).write_bytes(SAVED[name](lines * 5))
    (bundle,) = list_bundles([str(path)], tmp_path / "out", 4000)
    parts = list(read_parts(Job((key,), part_bytes=4000), Pending(bundle, {1})))
    assert [part.label.number for part in parts][:4] == [0, 2, 3, 4]
    assert [part.label.last for part in parts] == [False] * (len(parts) - 1) + [True]


@pytest.mark.parametrize("size", [1, 13, 14, 15, 28, 60, 1000])
@pytest.mark.parametrize("end", [b"", b"\n"])
def test_lines_are_cut_alike_whether_counted_or_read(size, end, tmp_path):
    rows = [b'{"text": "a"}', b'{"text": "b"}', b"", b'{"text": "%b"}' % (b"c" * 70), b"{"] * 3
    (path := tmp_path / "a.jsonl").write_bytes(data := b"\n".join(rows) + end)
    counted = list(read_blocks(File.of("a.jsonl", str(path)), Columns(), size))
    assert isinstance(counted[0], StoredLines)
    read = jsonl.blocks(InputFile("a.jsonl", io.BytesIO(data)), size)
    for ours, theirs in zip(counted, read, strict=True):
        assert ours.size == theirs.size
        assert list(ours.documents(Columns())) == list(theirs.documents(Columns()))


def test_a_folder_is_read_as_detect_reads_it(scan, key, marked_text, lines, tmp_path):
    (folder := tmp_path / "in").mkdir()
    bad = b'{"text": \n\n[1]\n{"id": 7, "text": null}\n{"text": "\xff"}\n{"ids": [-1]}\n'
    files = {
        "a.txt": marked_text.encode(),
        "b.html": f"<p>{marked_text}</p>".encode(),
        "c.csv": f"id,text\n1,{marked_text}\n2,Short.\n".encode(),
        "d.jsonl": bad + lines + bad,
        "e.pdf": b"%PDF-1.7 broken",
        "empty.jsonl": b"",
        "f.jsonl": b"\n \n",
        "g.json": json.dumps({"text": marked_text}, indent=1).encode(),
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    inputs = [str(folder), str(tmp_path / "missing.txt")]
    expected = Verifier(key).check_many(read_inputs(inputs))
    assert [(row["id"], row["verdict"], row["error"]) for row in scan(*inputs)] == [
        (str(result.id), result.verdict, result.error) for result in expected
    ]


def test_damaged_files_give_their_sound_rows_and_an_error(scan, lines, tmp_path):
    (tmp_path / "cut.jsonl.gz").write_bytes(gzip.compress(lines)[:-20])
    *sound, damage = scan(tmp_path / "cut.jsonl.gz", output="gzip")
    assert [row["id"] for row in sound] == [f"d{n}" for n in range(len(sound))]
    assert len(sound) > 40
    assert f"past line {len(sound)}" in damage["error"]

    data = bytearray(parquet(lines, row_group_size=20))
    group = pq.ParquetFile(pa.BufferReader(bytes(data))).metadata.row_group(1)
    start = group.column(1).dictionary_page_offset
    data[start : start + 40] = b"\xff" * 40
    (tmp_path / "hole.parquet").write_bytes(data)
    (tmp_path / "cut.parquet").write_bytes(data[:-20])
    found = scan(tmp_path / "hole.parquet", tmp_path / "cut.parquet", output="parquet")
    assert [row["row"] for row in found] == [*range(1, 21), None, *range(41, 61), None]
    assert found[20]["error"].startswith("rows 21 to 40 cannot be read")
    assert found[-1]["verdict"] == "error"


def test_a_row_over_the_limit_costs_only_itself(scan, lines, tmp_path, monkeypatch):
    monkeypatch.setattr("pivotmark.documents.lines.MAX_BYTES", 5000)
    (path := tmp_path / "long.jsonl").write_bytes(b'{"text": "%s"}\n' % (b"a" * 9000) + lines)
    first, *rest = scan(path)
    assert "larger than the limit" in first["error"]
    assert [row["row"] for row in rest] == list(range(2, 62))


def test_a_chosen_parquet_column(scan, marked_text, tmp_path):
    texts = pa.array([marked_text.encode(), None, b"\xff"]).view(pa.string())
    pq.write_table(pa.table({"Body": texts, "id": [5, 6, 7]}), path := tmp_path / "t.parquet")
    found = scan(path, column="body")
    assert [row["verdict"] for row in found] == ["detected", "error", "error"]
    assert found[0]["id"] == "5"
    (row,) = scan(path, output="other")
    assert "no column 'text' (found: 'Body', 'id')" in row["error"]


def test_names_that_are_not_unicode_are_spelt_out(scan, marked_text, tmp_path):
    (folder := tmp_path / "in").mkdir()
    row = json.dumps({"id": "\ud800", "text": marked_text}).encode()
    (folder / os.fsdecode(b"\xff.jsonl.gz")).write_bytes(gzip.compress(row))
    (found,) = scan(folder)
    assert (found["id"], found["verdict"]) == ("\\ud800", "detected")


def test_no_file_is_read_twice_nor_the_output_at_all(scan, corpus, tmp_path):
    assert len(scan(tmp_path, corpus)) == 60
    assert len(scan(tmp_path, corpus)) == 60


@pytest.mark.parametrize(("name", "cause"), [("-", "standard input"), ("typo", "nothing to scan")])
def test_no_usable_input_leaves_no_folder(name, cause, scan, tmp_path):
    with pytest.raises(PivotmarkError, match=cause):
        scan(name)
    assert not (tmp_path / "out").exists()
