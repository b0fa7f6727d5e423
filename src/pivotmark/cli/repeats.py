"""An option given twice is honoured or refused. Left alone, the parser would keep the last."""

from collections import Counter
from typing import Any

from typer.core import TyperGroup, TyperOption

from pivotmark.errors import PivotmarkError


class RefusesRepeats(TyperGroup):
    """The top command. It checks the line for whichever subcommand the line names."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _refuse_repeats(self, list(args))
        return super().parse_args(ctx, args)


def _refuse_repeats(command: Any, arguments: list[str]) -> None:
    # Other mistakes are left for the real parse to explain.
    context = command.context_class(command, resilient_parsing=True)
    _, rest, given = command.make_parser(context).parse_args(arguments)
    for option, times in Counter(given).items():
        takes_one_value = isinstance(option, TyperOption) and not (
            option.multiple or option.is_flag or option.count
        )
        if takes_one_value and times > 1:
            name = max(option.opts, key=len)
            raise PivotmarkError(f"{name} is given {times} times, and takes one value")
    if isinstance(command, TyperGroup) and rest and (sub := command.get_command(context, rest[0])):
        _refuse_repeats(sub, rest[1:])
