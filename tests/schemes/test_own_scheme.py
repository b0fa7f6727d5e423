"""The scheme of docs/reference/own-scheme.md, as a package of its own."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pivotmark import PivotmarkError
from pivotmark.schemes import register, scheme_named
from pivotmark.schemes.gumbel import Gumbel
from pivotmark.schemes.scheme import Scheme

PAGE = (Path(__file__).parents[2] / "docs/reference/own-scheme.md").read_text()
DEFINITION, *USES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def install(folder, entry):
    (folder / "best_of.py").write_text(DEFINITION)
    (info := folder / "best_of-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: best-of\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[pivotmark.schemes]\n{entry}\n")


def test_the_command_finds_an_installed_scheme(tmp_path, run):
    install(tmp_path, "best-of = best_of:BestOf")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    script = "\n".join([*USES, "key.save('key.json')", "print({'ids': ids})"])
    row = subprocess.check_output([sys.executable, "-c", script], text=True, **options)
    done = run("detect", "--key", "key.json", "--json", "-", stdin=row.replace("'", '"'), **options)
    assert json.loads(done.stdout)["verdict"] == "detected"


def test_a_broken_entry_point_is_named(tmp_path, monkeypatch):
    install(tmp_path, "mine = no_such_module:Mine")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(PivotmarkError, match="cannot load the scheme 'mine' from no_such_module"):
        scheme_named("mine")
    with pytest.raises(PivotmarkError, match=r"did you mean 'mine'.*gumbel"):
        scheme_named("mines")


@pytest.mark.parametrize(
    ("scheme", "message"), [(Gumbel, "built-in"), (Scheme, "define name"), (dict, "subclass")]
)
def test_only_a_whole_new_scheme_is_registered(scheme, message):
    with pytest.raises(PivotmarkError, match=message):
        register(scheme)
