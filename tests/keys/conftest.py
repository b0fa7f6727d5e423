import gc
import sys
from types import SimpleNamespace

import pytest

from pivotmark.cli import main


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command in this process; gives its status and what it printed."""
    monkeypatch.setattr(gc, "freeze", lambda: None)
    monkeypatch.setattr(gc, "set_threshold", lambda count: None)
    monkeypatch.setattr("pivotmark.jit._MOST_INTERPRETED", 0)
    monkeypatch.delenv("PIVOTMARK_KEY", raising=False)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["pivotmark", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return command
