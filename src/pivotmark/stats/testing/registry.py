"""Tests by name, and the parameters that each one takes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module

from pivotmark.errors import PivotmarkError, unknown_name
from pivotmark.stats.testing.outcome import Test


@dataclass(frozen=True, slots=True)
class _Range:
    wording: str
    holds: Callable[[float], bool]


_FRACTION = _Range("a number above 0 and below 1", lambda x: 0 < x < 1)
_DELTA = _Range("a number from 0.01 to 0.99", lambda x: 0.01 <= x <= 0.99)
_ORDER = _Range("a number from -1 to 2", lambda x: -1 <= x <= 2)
_CUT = _Range("a number from 0 to 0.5", lambda x: 0 <= x <= 0.5)
_CELLS = _Range("a whole number from 2 to 100", lambda x: 2 <= x <= 100 and x.is_integer())

# name: (the module beside this one that has a function of that name, its parameters)
_TESTS: dict[str, tuple[str, dict[str, _Range]]] = {
    "auto": ("auto", {}),
    "ars": ("sums", {}),
    "log": ("sums", {}),
    "indicator": ("sums", {"threshold": _FRACTION}),
    "optimal": ("minimax", {"delta": _DELTA}),
    "neg_d": ("minimax", {}),
    "optimal_inverse": ("minimax", {"delta": _DELTA}),
    "count": ("sums", {}),
    "assisted": ("sums", {}),
    "trgof": ("fit.divergence", {"s": _ORDER, "c": _CUT}),
    "hc": ("fit.divergence", {"c": _CUT}),
    "ks": ("fit.distance", {}),
    "ks_plus": ("fit.distance", {}),
    "kuiper": ("fit.distance", {}),
    "ad": ("fit.quadratic", {}),
    "cvm": ("fit.quadratic", {}),
    "watson": ("fit.quadratic", {}),
    "neyman": ("fit.quadratic", {}),
    "chi2": ("fit.cells", {"cells": _CELLS}),
}

# These run a scheme's or a model's own score. Every other test needs only the pivots.
SCORE_TESTS = ("count", "assisted")
PIVOT_TESTS = tuple(name for name in _TESTS if name not in SCORE_TESTS)


def resolve(spec: str, **params: float) -> Test:
    """The test that `spec` names: `name`, or `name:parameter=value,...` as in `trgof:s=1`."""
    name, values = parse(spec, **params)
    function = getattr(import_module(f"pivotmark.stats.testing.{_TESTS[name][0]}"), name)
    return partial(function, **values)


def parse(spec: str, **params: float) -> tuple[str, dict[str, float]]:
    """A test's name and its checked parameters."""
    name, _, written = (part.strip() for part in str(spec).partition(":"))
    if name not in _TESTS:
        raise unknown_name("test", name, _TESTS)
    values: dict[str, float] = {}
    given: list[tuple[str, str | float]] = [*_settings(name, written), *params.items()]
    for parameter, value in given:
        if parameter in values:
            raise PivotmarkError(f"the {name} test's parameter {parameter} is given twice")
        values[parameter] = _checked(name, parameter, value)
    return name, values


def _settings(name: str, written: str) -> list[tuple[str, str]]:
    pairs = [setting.partition("=") for setting in written.split(",")] if written else []
    if not all(equals for _, equals, _ in pairs):
        raise PivotmarkError(f"write a test's parameters as {name}:name=value, not {written!r}")
    return [(parameter.strip(), value) for parameter, _, value in pairs]


def _checked(name: str, parameter: str, value: str | float) -> float:
    ranges = _TESTS[name][1]
    if not ranges:
        raise PivotmarkError(f"the {name} test takes no parameters, but got {parameter!r}")
    if parameter not in ranges:
        raise unknown_name(f"{name} parameter", parameter, ranges)
    try:
        if ranges[parameter].holds(float(value)):
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise PivotmarkError(f"{name}: {parameter} must be {ranges[parameter].wording}, not {value!r}")
