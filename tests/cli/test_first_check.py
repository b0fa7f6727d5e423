"""With an empty cache, small work runs as plain Python, and large or lasting work compiles."""

import json
import os
import runpy
import subprocess
import sys
import threading

import numba
import numpy as np
import pytest
from marking import marked_words, numbered_key, word_key

from pivotmark import Verifier
from pivotmark.jit import allowance, compiler

CHECK = """
import json, sys
from pivotmark import Key, Verifier
verifier, rows = Verifier(Key.load(sys.argv[1])), []
for text in json.load(sys.stdin):
    stream = verifier.stream()
    for start in range(0, len(text), 50):
        stream.feed(text[start : start + 50])
    rows += verifier.check(text).to_dict(), stream.finish().to_dict()
print(json.dumps(rows))
"""
KERNELS = """
from pivotmark.jit import interpretable, interpretable_on, kernel

@interpretable
@kernel
def first(values):
    return values[0]

@interpretable_on("ids")
@kernel
def looked_up(table, ids):
    return first(table) + table[ids[0]]
"""


@pytest.mark.parametrize("make_key", [word_key, numbered_key])
def test_a_first_check_or_stream_compiles_nothing_and_gives_the_same(make_key, tmp_path):
    (key := make_key(0)).save(tmp_path / "key.json")
    plain = " ".join(f"Crate {chr(97 + n % 26) * (n % 5 + 1)} left “dock” {n}." for n in range(40))
    texts = [plain, f"{plain}\n\n{marked_words(key, 300)}"]
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", CHECK, tmp_path / "key.json"],
        input=json.dumps(texts),
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PIVOTMARK_COMPILE": "0"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert not list(tmp_path.rglob("*.nbi"))
    verifier, rows = Verifier(key), json.loads(done.stdout)
    for text, checked, streamed in zip(texts, rows[::2], rows[1::2], strict=True):
        (stream := verifier.stream()).feed(text)
        assert checked == json.loads(json.dumps(verifier.check(text).to_dict()))
        assert streamed == json.loads(json.dumps(stream.finish().to_dict()))
    assert [row["verdict"] for row in rows] == ["not_detected"] * 2 + ["detected"] * 2


@pytest.fixture
def new_process(tmp_path, monkeypatch):
    """Gives a kernel as a new process would have it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("PIVOTMARK_COMPILE", "0")
    (tmp_path / "kernels.py").write_text(KERNELS)

    def start(name="first"):
        monkeypatch.setattr(compiler, "_allowance", allowance.Allowance(tmp_path / "note"))
        return runpy.run_path(str(tmp_path / "kernels.py"), run_name="runpy")[name]

    return start


def has_code(kernel, *sizes):
    kernel(*(np.zeros(size, np.int64) for size in sizes))
    return bool(kernel.signatures)


def test_a_large_call_compiles_and_later_processes_load_that(new_process):
    kernel = new_process()
    assert [has_code(kernel, size) for size in (100, 20_000, 100_000)] == [False, False, True]
    assert has_code(new_process(), 100)


def test_a_table_is_not_work(new_process):
    assert not has_code(new_process("looked_up"), 1_000_000, 100)


@pytest.mark.parametrize(("size", "calls"), [(100, 300), (4, 12_000)])
def test_a_loop_over_small_calls_compiles_in_the_end(new_process, size, calls):
    kernel = new_process()
    waited = next(n for n in range(2 * calls) if has_code(kernel, size))
    assert waited > calls / 2


def test_a_process_that_interpreted_for_long_has_the_next_one_compile(new_process, monkeypatch):
    assert not has_code(new_process(), 20_000)
    monkeypatch.setattr(allowance, "_SECONDS_OF_LARGE_WORK", 0)
    assert not has_code(new_process(), 20_000)
    kernel = new_process()
    assert [has_code(kernel, size) for size in (100, 20_000)] == [False, True]


def test_small_calls_do_not_wait_for_what_compiles_in_the_background(new_process, monkeypatch):
    monkeypatch.setattr(allowance, "_SECONDS", 0)
    kernel, asked = new_process(), threading.Event()
    allowance.compile_in_background(lambda: asked.wait(60) and has_code(kernel, 100))
    (thread,) = allowance._background
    waited = has_code(kernel, 100)
    asked.set()
    thread.join()
    assert not waited
    assert kernel.signatures
