"""Which columns of a table, or fields of a JSON row, to check, and how their names are matched."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pivotmark.documents.chats import is_anothers_turn

ABSENT: Any = object()


@dataclass(frozen=True, slots=True)
class Columns:
    texts: tuple[str, ...] = ()  # none: `text`, `ids` or a chat's answers
    id: str | None = None  # none: `id`, if there is one
    options: tuple[str, str] = ("--column", "--id-column")  # what the user calls these two
    # If given, only tables are read, and the names of each that lacks a column are noted here.
    on_offer: dict[str, None] | None = None

    @classmethod
    def of(cls, column: str | Sequence[str] | None, id_column: str | None = None) -> "Columns":
        names = [column] if isinstance(column, str) else column or ()
        once = {plain_name(name): name.strip() for name in names if name.strip()}
        return cls(tuple(once.values()), id_column or None)

    def missing(self, column: str, present: Iterable[str], *, is_id: bool = False) -> str:
        """What to say of a table or a row that has the names `present` and not `column`."""
        paths = _paths(present) if isinstance(present, dict) else present
        names = [name for path in paths if (name := " ".join(str(path).split()))]
        if self.on_offer is not None:
            self.on_offer.update(dict.fromkeys(names))
        shown = ", ".join(repr(name[:100]) for name in names[:20]) or "none"
        return f"no column {column!r} (found: {shown}); choose one with {self.options[is_id]}"


def plain_name(name: object) -> str:
    """A column's name without the differences that people do not mean."""
    return " ".join(str(name).split()).casefold()


def _paths(row: dict[str, Any], depth: int = 3) -> Iterator[str]:
    for name, value in row.items():
        if isinstance(value, dict) and depth:
            yield from (f"{name}.{path}" for path in _paths(value, depth - 1))
        else:
            yield name


def by_plain_name(row: dict[str, Any]) -> dict[str, Any]:
    """The row, with each value also under its plain name. The first of two namesakes has it."""
    return {plain_name(name): value for name, value in reversed(row.items())} | row


def field(row: dict[str, Any], name: str) -> Any:
    """The row's value under this name in any letter case, or ABSENT."""
    if name in row:
        return row[name]
    wanted = plain_name(name)
    return next((value for each, value in row.items() if plain_name(each) == wanted), ABSENT)


def steps(path: str) -> list[str]:
    """`choices.0.text` and `choices[0].text` are one path."""
    return re.sub(r"\[(-?\d+)\]", r".\1", path).split(".")


def values_at(row: dict[str, Any], path: str) -> list[tuple[str, Any]]:
    """What a name or a dotted path leads to, each value with its full path.

    A list that the path gives no number for is followed into every item.
    """
    value = field(row, path)
    return list(_follow(row, steps(path), []) if value is ABSENT else _follow(value, [], [path]))


def _follow(value: Any, ahead: list[str], behind: list[str]) -> Iterator[tuple[str, Any]]:
    is_list = isinstance(value, list)
    if is_list and ahead and re.fullmatch(r"-?\d{1,9}", ahead[0]):
        if -len(value) <= (index := int(ahead[0])) < len(value):
            yield from _follow(value[index], ahead[1:], [*behind, ahead[0]])
    elif is_list and (ahead or (value and isinstance(value[0], str))):
        for index, item in enumerate(value):
            if not is_anothers_turn(item):
                yield from _follow(item, ahead, [*behind, str(index)])
    elif not ahead:
        yield ".".join(behind), value
    elif isinstance(value, dict) and (inner := field(value, ahead[0])) is not ABSENT:
        yield from _follow(inner, ahead[1:], [*behind, ahead[0]])
