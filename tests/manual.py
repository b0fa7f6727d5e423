"""The manual's pages, and the command's own list of its options."""

import re
from pathlib import Path

import typer

from pivotmark.cli.app import app_for

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def page_name(page):
    return str(page.relative_to(ROOT))


def blocks(page, *languages):
    return [block for block in FENCED.findall(page.read_text()) if block[0] in languages]


def commands(command=None, name="pivotmark"):
    """Each command's options, by its name as typed. An option is the list of its spellings."""
    command = command or typer.main.get_command(app_for())
    options = [p.opts + p.secondary_opts for p in command.params if p.opts[0].startswith("-")]
    found = {name: options}
    for word, child in getattr(command, "commands", {}).items():
        found |= commands(child, f"{name} {word}")
    return found
