import pytest
from typer.core import TyperGroup, TyperOption
from typer.main import get_command
from typer.testing import CliRunner

from pivotmark import PivotmarkError
from pivotmark.cli.app import app_for


def commands(command, words=()):
    if isinstance(command, TyperGroup):
        for name, each in command.commands.items():
            yield from commands(each, (*words, name))
    else:
        yield words, command


def test_no_command_drops_an_option_that_is_given_twice():
    single = [
        (words, option)
        for words, command in commands(get_command(app_for()))
        for option in command.params
        if isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
    ]
    assert {("detect",), ("key", "new"), ("lab", "audit")} <= {words for words, _ in single}
    command = get_command(app_for())
    for words, option in single:
        with pytest.raises(PivotmarkError, match="given 2 times"):
            command.make_context("", [*words, option.opts[0], "1", option.opts[-1], "2"])


def test_keys_flags_and_names_of_files_may_repeat(key_path):
    line = ["detect", "--key", key_path, "--key", key_path, "--json", "--json", "--"]
    done = CliRunner().invoke(app_for(), [*map(str, line), "--alpha", "a", "--alpha", "b"])
    assert done.stdout.count("No such file") == 4
