import errno
import json
import os
import signal
import subprocess
import sys

import pytest
from filelock import FileLock
from marking import numbered_key

from pivotmark import PivotmarkError
from pivotmark.scan.checker import Checker
from pivotmark.scan.folder import Folder

# The scan kills itself just before its nth file would appear.
DYING = """
import os, pathlib, signal, sys
from pivotmark import Key
from pivotmark.scan.parts import Job
from pivotmark.scan.run import run_scan

key, corpus, output, left = *sys.argv[1:4], [int(sys.argv[4])]
def fsync(descriptor):
    left[0] -= 1
    if not left[0]:
        os.kill(os.getpid(), signal.SIGKILL)
os.fsync = fsync
run_scan(Job((Key.load(key),), part_bytes=4000), [corpus], pathlib.Path(output), workers=2)
"""


def fill_disk_at(write, monkeypatch):
    writes = iter(range(1, 1000))

    def fsync(descriptor):
        if next(writes) >= write:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)


def kept(output):
    return {path: path.stat().st_ino for path in output.glob("_work/*/[0-9]*")}


def test_a_killed_scan_is_finished_and_its_workers_end(scan, key_path, corpus, tmp_path):
    command = [sys.executable, "-c", DYING, key_path, corpus, tmp_path / "out", "5"]
    # The pipe closes only when the workers, which share it, have gone too.
    assert subprocess.run(command, capture_output=True, timeout=300).returncode == -signal.SIGKILL
    assert len(kept(tmp_path / "out")) == 3
    assert scan(corpus, workers=1) == scan(corpus, output="calm")


def test_a_full_disk_at_any_write_loses_nothing(scan, corpus, tmp_path, monkeypatch):
    calm = scan(corpus, output="calm", part_bytes=16000)
    for write in range(1, 8):  # the manifest, three parts, the results, the marker, the summary
        with monkeypatch.context() as patch:
            fill_disk_at(write, patch)
            with pytest.raises(PivotmarkError, match=r"disk .* is full"):
                scan(corpus, output=str(write), part_bytes=16000)
        assert scan(corpus, output=str(write), part_bytes=16000) == calm


def test_a_rerun_checks_only_what_is_left(scan, lines, tmp_path, monkeypatch):
    (folder := tmp_path / "in").mkdir()
    for number in range(6):  # workers read the first files themselves
        (folder / f"{number}.jsonl").write_bytes(lines)
    calm = scan(folder, output="calm")
    with monkeypatch.context() as patch:
        fill_disk_at(20, patch)
        with pytest.raises(PivotmarkError):
            scan(folder)
    before, after, finish = kept(tmp_path / "out"), {}, Folder.finish
    monkeypatch.setattr(Folder, "finish", lambda *a: (after.update(kept(a[0].path)), finish(*a)))
    assert scan(folder) == calm
    assert len(before) == 18
    assert before.items() < after.items()


def test_a_damaged_part_is_checked_again(scan, corpus, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        fill_disk_at(4, patch)
        with pytest.raises(PivotmarkError):
            scan(corpus)
    next(iter(kept(tmp_path / "out"))).write_bytes(b"")
    with pytest.raises(PivotmarkError, match="damaged"):
        scan(corpus)
    assert scan(corpus) == scan(corpus, output="calm")


def test_a_killed_worker_stops_the_scan_with_a_message(scan, corpus, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Checker, "__call__", lambda *_: os.kill(os.getpid(), signal.SIGKILL))
        with pytest.raises(PivotmarkError, match="a worker was killed"):
            scan(corpus)
    assert len(scan(corpus)) == 60


def test_other_settings_are_refused(scan, corpus):
    first = scan(corpus)
    changes = {"keys": (numbered_key(1),), "alpha": 0.01, "test": "ars", "column": "id"}
    for name, value in (changes | {"repair": False}).items():
        with pytest.raises(PivotmarkError, match=f"differs from this one in: {name};"):
            scan(corpus, **{name: value})
    assert scan(corpus) == first


def test_changed_input_is_refused_even_with_its_old_size_and_date(scan, corpus, lines):
    scan(corpus)
    status = corpus.stat()
    corpus.write_bytes(lines.replace(b"d1", b"x1"))
    os.utime(corpus, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(PivotmarkError, match="in: input files"):
        scan(corpus)


def test_input_that_changes_under_the_scan_stops_it(scan, corpus, lines, monkeypatch):
    monkeypatch.setattr(Folder, "keep", lambda *_: corpus.write_bytes(lines * 2))
    with pytest.raises(PivotmarkError, match="changed during the scan"):
        scan(corpus)


def test_a_folder_in_use_or_with_other_files_is_left_alone(scan, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("pivotmark.scan.folder._LOCK_WAIT", 0)
    (output := tmp_path / "out").mkdir()
    with FileLock(output / "_lock"), pytest.raises(PivotmarkError, match="another scan"):
        scan(corpus)
    (output / "part-00000.parquet").write_text("mine")
    with pytest.raises(PivotmarkError, match="holds other files"):
        scan(corpus)
    assert (output / "part-00000.parquet").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("part-00000.parquet", lambda data: data[: len(data) // 2]),
        ("part-00000.parquet", lambda data: bytes(len(data) // 2) + data[len(data) // 2 :]),
        ("_SUCCESS", lambda data: b""),
    ],
)
def test_results_that_were_damaged_since_are_named(scan, corpus, tmp_path, name, damage):
    scan(corpus)
    (path := tmp_path / "out" / name).write_bytes(damage(path.read_bytes()))
    with pytest.raises(PivotmarkError, match=f"{name} is damaged"):
        scan(corpus)


def test_a_scan_that_the_first_release_began_is_finished(scan, key, corpus, tmp_path):
    expected = scan(corpus)
    manifest = json.loads((path := tmp_path / "out" / "_scan.json").read_text())
    del manifest["id column"]
    fields = ("name", "id", "scheme", "format", "settings", "tokenizer", "fingerprint")
    keys = [{name: key.describe()[name] for name in fields}]
    path.write_text(json.dumps(manifest | {"version": "0.0.1", "keys": keys}))
    (tmp_path / "out" / "_SUCCESS").unlink()
    assert scan(corpus) == expected
