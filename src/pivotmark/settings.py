"""Declared settings, checked without ever echoing a value: it may be a secret."""

import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pivotmark.errors import PivotmarkError, unknown_name


@dataclass(frozen=True, slots=True)
class Setting:
    expected: str  # completes "must be ..."
    accepts: Callable[[Any], bool]
    default: Any = None  # None leaves the setting out
    required: bool = False
    secret: bool = False
    exported: bool = True  # False for what only a detector reads

    def as_secret(self, *, required: bool = True) -> "Setting":
        return replace(self, secret=True, required=required and self.default is None)

    def not_exported(self) -> "Setting":
        return replace(self, exported=False)


def integer(low: int, high: int, default: int | None = None) -> Setting:
    return Setting(
        f"an integer from {low} to {high}",
        lambda value: type(value) is int and low <= value <= high,
        default,
    )


def number(low: float, high: float, default: float | None = None, *, ends: bool = True) -> Setting:
    def accepts(value: Any) -> bool:
        if isinstance(value, bool) or not isinstance(value, int | float):
            return False
        return low <= value <= high if ends else low < value < high

    span = f"from {low:g} to {high:g}" if ends else f"strictly between {low:g} and {high:g}"
    return Setting(f"a number {span}", accepts, default)


def choice(*options: str) -> Setting:
    """One of `options`; the first is the default."""
    return Setting(" or ".join(map(repr, options)), lambda value: value in options, options[0])


def text(pattern: str, expected: str) -> Setting:
    return Setting(
        expected, lambda value: type(value) is str and bool(re.fullmatch(pattern, value))
    )


def integers(each: Setting, most: int) -> Setting:
    return Setting(
        f"a list of 1 to {most} values, each {each.expected}",
        lambda value: (
            type(value) is list and 0 < len(value) <= most and all(map(each.accepts, value))
        ),
    )


def or_null(setting: Setting) -> Setting:
    return replace(
        setting,
        expected=f"{setting.expected}, or null",
        accepts=lambda value: value is None or setting.accepts(value),
    )


FLAG = Setting("true or false", lambda value: type(value) is bool)
ANY_NUMBER = number(-math.inf, math.inf, ends=False)


def checked(
    owner: str, declared: Mapping[str, Setting], given: Mapping[str, Any]
) -> dict[str, Any]:
    """`given` with defaults filled in. A misspelt, missing or unfit setting is an error."""
    for name in given:
        if name not in declared:
            raise unknown_name(f"{owner} setting", name, declared)
    values = {}
    for name, setting in declared.items():
        if name in given:
            if not setting.accepts(given[name]):
                raise PivotmarkError(f"{owner} setting {name!r} must be {setting.expected}")
            values[name] = given[name]
        elif setting.required:
            raise PivotmarkError(f"{owner} setting {name!r} is missing ({setting.expected})")
        elif setting.default is not None:
            values[name] = setting.default
    return values


def assignment(written: str) -> tuple[str, Any]:
    """SETTING=VALUE, as typed. The value is JSON, or else text."""
    name, equals, value = written.partition("=")
    if not equals:
        raise PivotmarkError("write a setting as SETTING=VALUE")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value
