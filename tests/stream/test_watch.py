import json
import signal
import subprocess
import sys
import threading

from pivotmark import Verifier
from pivotmark.documents.following import follow


def test_standard_input_is_read_to_its_end(run, key, key_path, marked_text):
    done = run("watch", "--key", key_path, "--json", stdin=marked_text)
    alarm, end = map(json.loads, done.stdout.splitlines())
    stream = Verifier(key).stream()
    stream.feed(marked_text)
    assert (done.returncode, alarm["event"], alarm["verdict"]) == (0, "alarm", "detected")
    assert end == stream.finish().to_dict() | {"event": "end", "id": "-"}


def test_stop_ends_a_watch_on_a_file_at_the_alarm(run, key_path, marked_text, tmp_path):
    (path := tmp_path / "answer.txt").write_text(marked_text)
    done = run("watch", "--key", key_path, "--stop", path)
    assert done.returncode == 0
    assert done.stdout.startswith("Alarm at token ")
    assert "Watermark detected" in done.stdout


def test_ctrl_c_prints_the_result_so_far(key_path, marked_text, tmp_path):
    (path := tmp_path / "log.txt").write_text("Nothing yet. ")
    command = [sys.executable, "-m", "pivotmark", "watch", "--key", key_path, "--json", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        (guard := threading.Timer(300, process.kill)).start()
        with path.open("a") as file:
            file.write(marked_text)
        alarm = json.loads(process.stdout.readline())
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
        guard.cancel()
    last = json.loads(output)
    assert (alarm["event"], last["event"], last["verdict"]) == ("alarm", "interrupted", "detected")
    assert (process.returncode, errors) == (130, b"")


def test_a_missing_file_is_a_wrong_call(run, key_path, tmp_path):
    done = run("watch", "--key", key_path, tmp_path / "absent.txt")
    assert (done.returncode, done.stdout) == (2, "")
    assert "absent.txt: No such file" in done.stderr


def test_a_file_is_followed_as_it_grows_is_emptied_and_is_replaced(tmp_path):
    (path := tmp_path / "log.txt").write_bytes(b"one")
    chunks = follow(str(path))
    assert next(chunks) == b"one"
    with path.open("ab") as file:
        file.write(b" two")
    assert next(chunks) == b" two"
    path.write_bytes(b"new")
    assert next(chunks) == b"new"
    with path.rename(tmp_path / "old.txt").open("ab") as file:
        file.write(b" last")
    path.write_bytes(b"its successor")
    assert [next(chunks), next(chunks)] == [b" last", b"its successor"]
    chunks.close()
