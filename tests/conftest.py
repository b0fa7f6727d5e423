import gc
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import settings
from marking import SMOLLM, marked_words

from pivotmark import Key
from pivotmark.cli import main

# So that the tests run the kernels that users run, whatever the cache holds.
os.environ["PIVOTMARK_COMPILE"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def key():
    return Key.new(SMOLLM, name="test-key", settings={"secret": "000102030405060708090a0b0c0d0e0f"})


@pytest.fixture(scope="session")
def key_path(key, tmp_path_factory):
    path = tmp_path_factory.mktemp("keys") / "key.json"
    key.save(path)
    return path


@pytest.fixture(scope="session")
def marked_text(key):
    """About 200 tokens of sentences, strongly marked, made without a model."""
    return marked_words(key, 200)


@pytest.fixture(scope="session")
def run():
    """Runs the command in a process of its own; gives returncode, stdout and stderr as text."""

    def run(*args, stdin=None, **options):
        data = stdin.encode() if isinstance(stdin, str) else stdin or b""
        command = [sys.executable, "-m", "pivotmark", *map(str, args)]
        done = subprocess.run(command, input=data, capture_output=True, timeout=600, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    return run


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command in this process; gives its status and what it printed."""
    monkeypatch.setattr(gc, "freeze", lambda: None)
    monkeypatch.setattr(gc, "set_threshold", lambda count: None)
    monkeypatch.setattr("pivotmark.jit._MOST_INTERPRETED", 0)
    for variable in ("PIVOTMARK_KEY", "PIVOTMARK_SIGNER"):
        monkeypatch.delenv(variable, raising=False)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["pivotmark", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return command
