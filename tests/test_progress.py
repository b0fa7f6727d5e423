import io
import sys

import pytest

from pivotmark import progress
from pivotmark.progress import counted


@pytest.fixture
def streams(monkeypatch):
    def streams(terminal):
        for name in ("stdout", "stderr"):
            monkeypatch.setattr(sys, name, io.StringIO())
            getattr(sys, name).isatty = lambda: terminal
        monkeypatch.setenv("TERM", "xterm")
        progress._bars.cache_clear()

    yield streams
    progress._bars.cache_clear()


@pytest.mark.parametrize("terminal", [True, False])
def test_bars_show_on_terminals_only_and_nest(streams, terminal):
    streams(terminal)
    pairs = [(a, b) for a in counted("[outer]", "ab") for b in counted("inner", iter([1, 2]))]
    assert pairs == [("a", 1), ("a", 2), ("b", 1), ("b", 2)]
    assert ("[outer]" in sys.stderr.getvalue()) == terminal
    assert not progress._bars().live.is_started


def test_no_bar_is_drawn_amid_printed_results(streams):
    streams(True)
    drawing = [progress._bars().live.is_started for _ in counted("Checking", "abc", printed=True)]
    assert drawing == [False] * 3
    assert "Checking" in sys.stderr.getvalue()
