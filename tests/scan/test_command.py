import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.stats import false_discovery_control

from pivotmark import PivotmarkError
from pivotmark.scan.parts import Job
from pivotmark.scan.run import run_scan

THREADS = """
import resource, sys
from pivotmark import Key
from pivotmark.units.tokens import Tokenizer
from pivotmark.scan.checker import Checker
from pivotmark.scan.parts import Job

def elsewhere():
    own, all_ = map(resource.getrusage, (resource.RUSAGE_THREAD, resource.RUSAGE_SELF))
    return all_.ru_minflt - own.ru_minflt

key = Key.load(sys.argv[1])
Checker(Job((key,)))
before = elsewhere()
Tokenizer.of(key.vocabulary).encode(["Some more words of text. " * 4000] * 40)
print(elsewhere() - before)
"""


def holds_secret(folder, key_path):
    secret = json.loads(key_path.read_text())["secret"]["secret"]
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    assert files
    spellings = secret.encode(), bytes.fromhex(secret)
    return any(spelling in path.read_bytes() for path in files for spelling in spellings)


def test_the_command_writes_a_folder_that_reads_whole(run, key_path, corpus, marked_text, tmp_path):
    extra = [{"id": "<script>x</script>", "text": marked_text}, {"text": "Hi."}, {"text": 1}]
    (more := tmp_path / "more.jsonl").write_text("\n".join(map(json.dumps, extra)))
    output = tmp_path / "out"
    done = run("scan", "--key", key_path, "-o", output, corpus, more)
    assert (done.returncode, done.stderr) == (1, "")
    assert "63 documents: 7 detected, 1 error, 54 not detected, 1 too short" in done.stdout

    *tested, short, bad = pq.read_table(output).to_pylist()
    assert (short["q_value"], bad["q_value"], bad["log10_pvalue"]) == (None, None, None)
    expected = false_discovery_control([10 ** row["log10_pvalue"] for row in tested])
    assert [row["q_value"] for row in tested] == pytest.approx(expected, rel=1e-9, abs=0)
    query = f"SELECT count(*), min(share.estimate) FROM '{output}/*.parquet' WHERE q_value <= 0.01"
    ((flagged, share),) = duckdb.sql(query).fetchall()
    assert (flagged, share) == (7, pytest.approx(1, abs=0.1))

    page = (output / "_summary.html").read_text()
    assert "Flagged: 1 shared text, and 0 documents" in page
    listed = (output / "_detected/1.html").read_text()
    assert "&lt;script&gt;x" in listed
    assert "<script>x" not in page + listed
    assert not holds_secret(output, key_path)


def test_results_run_over_several_files_and_another_rate_needs_no_new_scan(
    scan, key, corpus, tmp_path, monkeypatch
):
    whole = scan(corpus, output="whole")
    monkeypatch.setattr("pivotmark.scan.results._GROUP_ROWS", 5)
    monkeypatch.setattr("pivotmark.scan.results._FILE_GROUPS", 3)
    assert scan(corpus) == whole
    assert len(list((tmp_path / "out").glob("*.parquet"))) > 2
    monkeypatch.delattr("pivotmark.scan.run.check_locally")
    summary = run_scan(Job((key,), part_bytes=4000), [str(corpus)], tmp_path / "out", fdr=0.9)
    assert (summary.flagged, summary.groups) == (0, 1)
    assert summary.prevalence.low == 0.1


def test_a_corpus_without_a_verdict_still_gets_a_summary(scan, tmp_path):
    pq.write_table(pa.table({"text": pa.array([], pa.string())}), tmp_path / "none.parquet")
    assert scan(tmp_path / "none.parquet") == []
    assert "nothing to estimate" in (tmp_path / "out/_summary.html").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a thread's own page faults")
def test_a_checker_tokenizes_on_its_own_thread(key_path):
    done = subprocess.run([sys.executable, "-c", THREADS, key_path], capture_output=True)
    assert int(done.stdout) == 0


def test_ray_gives_the_local_rows_and_logs_no_secret(run, scan, key_path, corpus, tmp_path):
    pytest.importorskip("ray")
    with tempfile.TemporaryDirectory() as logs:  # short enough for Ray's sockets
        options = "--key", key_path, "-o", tmp_path / "ray", "--ray", "local", "--workers", 1
        settings = {"RAY_TMPDIR": logs, "RAY_worker_niceness": "0"}  # or a busy machine starves it
        done = run("scan", *options, corpus, env=os.environ | settings)
        assert done.returncode == 0, done.stderr
        assert not holds_secret(logs, key_path)
        # The server that would ask for cloud metadata never started.
        assert list(Path(logs).rglob("raylet.out"))
        assert not list(Path(logs).rglob("dashboard.log"))
    assert pq.read_table(tmp_path / "ray").to_pylist() == scan(corpus)


def test_a_wrong_ray_address_is_refused_at_once(key, corpus, tmp_path):
    pytest.importorskip("ray")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        causes = {f"127.0.0.1:{closed.getsockname()[1]}": "cannot join", "locl": "HOST:PORT"}
        for address, cause in causes.items():
            with pytest.raises(PivotmarkError, match=cause):
                run_scan(Job((key,)), [str(corpus)], tmp_path / "out", ray=address)


def test_the_summary_warns_of_a_revoked_key_and_gives_no_empty_interval(key, marked_text, tmp_path):
    (essay := tmp_path / "essay.txt").write_text(marked_text)
    job = Job((key.with_status("revoked"),))
    summary = run_scan(job, [str(essay)], tmp_path / "out", workers=1)
    assert summary.caution.startswith("A revoked key is behind 1 detection")
    page = (tmp_path / "out" / "_summary.html").read_text()
    assert summary.caution in page
    assert "100% to 100%" not in summary.prevalence_interval
