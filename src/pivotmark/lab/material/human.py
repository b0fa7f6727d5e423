"""Human text for the control and the cheap writer: Python's own, and the user's."""

import ast
import re
import sysconfig
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from pivotmark.documents.inputs import read_inputs
from pivotmark.errors import PivotmarkError

_LENGTH = 1500  # characters: about 400 tokens
_SHORTEST = 100
_QUOTED = re.compile(r'"""(.*?)"""', re.DOTALL)  # much quicker than parsing every file
_DOCUMENTED = ("argparse", "difflib", "doctest", "inspect", "pickletools", "statistics")


def human_texts(inputs: Sequence[str] = ()) -> dict[str, list[str]]:
    """Excerpts, by kind of text."""
    if not inputs:
        return _pythons_own()
    return _pythons_own() | {"your text": _users_own(inputs)}


def prose(inputs: Sequence[str] = ()) -> list[str]:
    """Excerpts of the user's text, or else of all the prose in Python's library."""
    if inputs:
        return _users_own(inputs)
    sources = _sources("[a-z]*.py", "asyncio/*.py", "email/*.py", "logging/*.py", "unittest/*.py")
    return _excerpts(" ".join(" ".join(_QUOTED.findall(source)).split()) for source in sources)


def _users_own(inputs: Sequence[str]) -> list[str]:
    documents = list(read_inputs(inputs))
    for document in documents:
        if document.error and document.id in inputs:
            raise PivotmarkError(f"human text {document.id}: {document.error}")
    if not (yours := _excerpts(document.text or "" for document in documents)):
        raise PivotmarkError(f"no human text could be read and has {_SHORTEST} characters")
    return yours


def _sources(*patterns: str) -> list[str]:
    library = Path(sysconfig.get_path("stdlib"))
    paths = sorted(path for pattern in patterns for path in library.glob(pattern))
    return [path.read_text("utf-8") for path in paths]


@cache
def _pythons_own() -> dict[str, list[str]]:
    documented = _sources(*(f"{name}.py" for name in _DOCUMENTED))
    kinds = {
        "prose": _excerpts("\n\n".join(_docstrings(source)) for source in documented),
        "code": _excerpts(_sources("[a-z]*.py")),
        "tables": _excerpts(_sources("encodings/cp*.py", "html/entities.py", "stringprep.py")),
    }
    if not all(kinds.values()):
        raise PivotmarkError("the lab's control reads Python's own .py files, which this one lacks")
    return kinds


def _docstrings(source: str) -> list[str]:
    documented = ast.Module | ast.ClassDef | ast.FunctionDef
    nodes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, documented))
    return [text for node in nodes if (text := ast.get_docstring(node))]


def _excerpts(texts: Iterable[str]) -> list[str]:
    cut = (text[at : at + _LENGTH] for text in texts for at in range(0, len(text), _LENGTH))
    return [excerpt for excerpt in cut if len(excerpt.strip()) >= _SHORTEST]
