import errno
import json
import os
import runpy
import subprocess
import sys

import numba
import pytest

from pivotmark import PivotmarkError
from pivotmark.files import write_whole
from pivotmark.units.vocabulary import TokenizerFile


def full_disk(*arguments):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(key, tmp_path, monkeypatch):
    (path := tmp_path / "table").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(PivotmarkError, match="No space"):
        write_whole(path, "later", "table")
    with pytest.raises(PivotmarkError, match="No space"):
        key.save(tmp_path / "key.json")
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "earlier")]


def test_a_link_stays_a_link(tmp_path):
    (link := tmp_path / "link").symlink_to(tmp_path / "file")
    write_whole(link, "text", "table")
    assert link.is_symlink()
    assert (tmp_path / "file").read_text() == "text"


def test_an_earlier_report_is_neither_lost_nor_checked(
    command, key_path, marked_text, tmp_path, monkeypatch
):
    (tmp_path / "answer.txt").write_text(marked_text)
    (tmp_path / "empty").touch()
    detect = ("detect", "--key", key_path, "--json", "--report", report := tmp_path / "r.html")
    for _ in range(2):
        rows = [json.loads(line) for line in command(*detect, tmp_path).out.splitlines()]
        assert [os.path.basename(row["id"]) for row in rows] == ["answer.txt", "empty"]
    earlier = report.read_bytes()
    assert "is kept" in command(*detect, tmp_path / "answer.txt", tmp_path / "mistyped").err
    assert "is kept" in command(*detect, tmp_path / "empty").err
    monkeypatch.setattr(os, "fsync", full_disk)
    assert "No space" in command(*detect, tmp_path / "answer.txt").err
    assert report.read_bytes() == earlier


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_on_a_full_disk_is_a_one_line_error(key_path):
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "pivotmark", "key", "show", key_path]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No space left" in done.stderr


@pytest.mark.parametrize("length", [0, 3])
def test_a_cached_file_that_was_cut_short_is_built_again(tmp_path, monkeypatch, length):
    monkeypatch.setenv("PIVOTMARK_CACHE", str(tmp_path))
    (tmp_path / "tokenizer.json").write_text("{}")
    file, builds = TokenizerFile.at(tmp_path / "tokenizer.json"), iter(["first", "second", "third"])

    def derived():
        save, load = (lambda value, path: path.write_text(value)), (lambda path: path.read_text())
        return file.derived("made", lambda: next(builds), save, load)

    assert derived() == derived() == "first"
    os.truncate(next(tmp_path.rglob("made")), length)
    assert derived() == derived() == "second"


@pytest.fixture
def compiled(tmp_path, monkeypatch):
    """Defines and calls a kernel as a new process would; says whether the cache served it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "unused"))
    source = "from pivotmark.jit import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
    (tmp_path / "kernels.py").write_text(source)

    def compiled():
        double = runpy.run_path(str(tmp_path / "kernels.py"), run_name="runpy")["double"]
        assert double(2) == 4
        return bool(double.stats.cache_hits)

    return compiled


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_kernel_cache_is_built_again(compiled, tmp_path, pattern):
    assert [compiled(), compiled()] == [False, True]
    os.truncate(next(tmp_path.rglob(pattern)), 40)
    assert [compiled(), compiled()] == [False, True]


def test_kernels_run_on_a_full_disk(compiled, monkeypatch):
    monkeypatch.setattr(os, "replace", full_disk)
    assert [compiled(), compiled()] == [False, False]


def test_a_kernel_cache_serves_where_nothing_can_be_written(compiled, monkeypatch):
    compiled()
    monkeypatch.setattr("tempfile.TemporaryFile", lambda dir: full_disk())
    assert compiled()
