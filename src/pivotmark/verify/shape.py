"""A result's fields, read off its annotations, for every format that stores or describes one."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from operator import attrgetter
from types import NoneType, UnionType
from typing import Any, NamedTuple, cast, get_args, get_origin

CORE = "core"  # marks a field that a JSON row always has
_SCALARS = frozenset((str, int, float))


class Flat(dict[str, tuple[str, type, str]]):
    """Marks an object whose attributes stand in the row itself: (attribute, type, meaning)."""


class Field(NamedTuple):
    name: str
    kind: Any  # its type, without `| None`
    meaning: str
    optional: bool  # whether it can be None
    core: bool
    value_in: Callable[[Any], Any]


@cache
def fields_of(record: type) -> tuple[Field, ...]:
    """Of `Result`, or of a named tuple within it."""
    return tuple(_fields(record))


def json_row(record: Any) -> dict[str, Any]:
    row: dict[str, Any] = {}
    kind = cast(type, type(record))
    for name, _, _, _, core, value_in in fields_of(kind):
        value = value_in(record)
        if value is None:
            if core:
                row[name] = None
        elif type(value) in _SCALARS:
            row[name] = value
        elif core or value not in ((), {}):
            row[name] = _plain(value)
    return row


def folded(
    kind: Any,
    record: Callable[[type], Any],
    sequence: Callable[[Any], Any],
    counts: Any,
    scalar: Callable[[Any], Any],
) -> Any:
    """A field's type in another type system, given how that one spells each of four forms."""
    if get_origin(kind) is tuple:
        return sequence(folded(get_args(kind)[0], record, sequence, counts, scalar))
    if get_origin(kind) is Mapping:
        return counts
    return record(kind) if hasattr(kind, "_fields") else scalar(kind)


def _fields(record: type) -> Iterator[Field]:
    for name, annotation in record.__annotations__.items():
        if not hasattr(annotation, "__metadata__"):
            continue
        kind, meaning, *marks = get_args(annotation)
        if isinstance(meaning, Flat):
            for flat, (attribute, kind, about) in meaning.items():
                yield Field(flat, kind, about, True, False, _within(name, attribute))
            continue
        options = get_args(kind) if get_origin(kind) is UnionType else (kind,)
        if optional := NoneType in options:
            kind = options[0] if len(options) == 2 else options[0] | options[1]
        yield Field(name, kind, meaning, optional, CORE in marks, attrgetter(name))


def _within(name: str, attribute: str) -> Callable[[Any], Any]:
    return lambda record: getattr(getattr(record, name), attribute, None)


def _plain(value: Any) -> Any:
    if hasattr(value, "_fields"):
        return json_row(value)
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return dict(value) if isinstance(value, dict) else value
