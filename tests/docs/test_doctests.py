"""The examples in the source's docstrings run."""

import doctest
from importlib import import_module

import pytest
from manual import ROOT

SOURCE = ROOT / "src"
MODULES = [
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(SOURCE.rglob("*.py"))
    if ">>> " in path.read_text()
]


@pytest.mark.parametrize("module", MODULES)
def test_doctests(module):
    failed, attempted = doctest.testmod(import_module(module))
    assert attempted
    assert not failed
