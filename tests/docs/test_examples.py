"""The manual's examples run, and use only the names that it documents."""

import ast
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from manual import PAGES, ROOT, blocks, commands, page_name

import pivotmark

DOORS = {"pivotmark", "pivotmark.stats", "pivotmark.extend"}


def runnable(page):
    return blocks(page, "python", "sh") if page.parent.name == "guides" else blocks(page, "python")


@pytest.fixture
def desk(key_path, marked_text, tmp_path, monkeypatch):
    """The files that examples may take for granted."""
    shutil.copy(key_path, tmp_path / "key.json")
    (tmp_path / "essays").mkdir()
    for name in ("answer.txt", "essays/first.txt"):
        (tmp_path / name).write_text(marked_text)
    (tmp_path / "answers.csv").write_text(f"id,answer\n1,{marked_text}\n")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("desk")
@pytest.mark.parametrize("page", [*filter(runnable, PAGES)], ids=page_name)
def test_examples_run(page):
    command = f'pivotmark() {{ {shlex.quote(sys.executable)} -m pivotmark "$@"; }}\n'
    names = {"__name__": "__main__"}
    for number, (language, code) in enumerate(runnable(page), 1):
        if language == "sh":
            subprocess.run(["bash", "-eo", "pipefail", "-c", command + code], check=True)
        else:
            exec(compile(code, f"{page.name}, example {number}", "exec"), names)


def test_examples_import_from_the_top():
    deep = []
    for page in PAGES:
        for node in (n for _, code in blocks(page, "python") for n in ast.walk(ast.parse(code))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [getattr(node, "module", None) or alias.name for alias in node.names]
                ours = {module for module in modules if module.split(".")[0] == "pivotmark"}
                deep += [(page_name(page), module) for module in ours - DOORS]
    assert deep == []


def test_commands_in_examples_exist():
    known, wrong = commands(), []
    for page in PAGES:
        code = "".join(code for _, code in blocks(page, "sh", "console", "")).replace("\\\n", "")
        for call in re.findall(r"(?:^|[|;&(] *) *(pivotmark [^|;#\n]*)", code, re.MULTILINE):
            name = max((name for name in known if f"{call} ".startswith(f"{name} ")), key=len)
            options = {"--help"}.union(*known[name])
            unknown = set(re.findall(r"(?<![\w-])--[a-z][\w-]*", call)) - options
            is_group = any(other.startswith(f"{name} ") for other in known)
            if unknown or (is_group and not call.startswith(f"{name} -")):
                wrong.append((page_name(page), call))
        for module in re.findall(r"python -m (benchmarks(?:\.[a-z_]+)+)\b", page.read_text()):
            if not (ROOT / f"{module.replace('.', '/')}.py").exists():
                wrong.append((page_name(page), module))
    assert wrong == []


def test_the_commands_reference_names_every_command_and_option():
    text = (ROOT / "docs/reference/commands.md").read_text()
    sections = dict(re.findall(r"^## (pivotmark.*)\n((?:(?!## ).*\n)*)", text, re.MULTILINE))
    known, missing = commands(), []
    assert set(sections) <= set(known)
    for name, options in known.items():
        if any(other.startswith(f"{name} ") for other in known):
            continue
        group, _, word = name.rpartition(" ")
        section = sections.get(name) or sections.get(group, "")
        if name not in sections and f"`{word}`" not in section:
            missing.append(name)
        named = set(re.findall(r"--[a-z][\w-]*", section))
        missing += [f"{name} {option[0]}" for option in options if named.isdisjoint(option)]
    assert missing == []


def test_the_python_reference_names_every_export():
    text = (ROOT / "docs/reference/python.md").read_text()
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))
    assert [name for name in pivotmark.__all__ if name not in named] == []
    assert all(getattr(pivotmark, name) for name in pivotmark.__all__)
