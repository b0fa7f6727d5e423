"""The command that repeats a run, for its report."""

import shlex
from collections.abc import Collection

import typer


def command_line(context: typer.Context, without: Collection[str]) -> str:
    """The options that differ from their defaults, then the arguments."""
    options, arguments = [], []
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        if parameter.name in without or value in (None, parameter.default):
            continue
        for each in value if isinstance(value, list | tuple) else [value]:
            if parameter.param_type_name == "argument":
                arguments.append(str(each))
            else:
                options += [max(parameter.opts, key=len)] + [str(each)] * (each is not True)
    if any(each.startswith("-") and each != "-" for each in arguments):
        options.append("--")
    return shlex.join(["pivotmark", str(context.info_name), *options, *arguments])
