"""Per scheme: how to sample and what the pivot is."""

import runpy
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pivotmark.errors import PivotmarkError, unknown_name

if TYPE_CHECKING:
    from pivotmark.schemes.scheme import Scheme

SchemeType = TypeVar("SchemeType", bound="type[Scheme]")

ENTRY_POINTS = "pivotmark.schemes"

# Imported by name, so that a check loads only its own scheme.
BUILT_IN = {
    "gumbel": "gumbel.Gumbel",
    "greenlist": "greenlist.GreenList",
    "synthid": "synthid.SynthId",
    "inverse": "inverse.InverseTransform",
    "binary": "binary.Binary",
    "reweight": "reweight.Reweight",
    "dipmark": "reweight.DiPmark",
    "coupling": "coupling.Coupling",
    "permute-flip": "permute_flip.PermuteFlip",
    "watermax": "watermax.WaterMax",
    "payload": "payload.GumbelWithPayload",
}
MEANING = "meaning"  # built in too, but it marks no tokens and takes no tokenizer
_WAYS = ("sample", "memories", "best")  # to put the mark in: a scheme defines one
_registered: dict[str, "type[Scheme]"] = {}
_files: "dict[type[Scheme], str]" = {}


def register(scheme: SchemeType) -> SchemeType:
    """A class decorator: lets this process make and load keys of your own scheme.

    The command finds it as FILE.py:Class, or under the entry-point group "pivotmark.schemes".
    """
    _require_scheme(scheme)
    if scheme.name in (*BUILT_IN, MEANING):
        raise PivotmarkError(f"{scheme.name!r} is a built-in scheme; give yours another name")
    _registered[scheme.name] = scheme
    return scheme


def load_scheme(given: str) -> "type[Scheme]":
    """Run the file of "FILE.py:Class", and register that class."""
    scheme = register(defined_in(given, "scheme", "Class"))
    path, _, name = given.rpartition(":")
    _files[scheme] = f"{Path(path).resolve()}:{name}"
    return scheme


def file_of(scheme: "type[Scheme]") -> str | None:
    """What `load_scheme` takes to load this scheme again, if it came that way."""
    return _files.get(scheme)


def defined_in(given: str, what: str, placeholder: str) -> Any:
    """The class or function that a user named as FILE.py:NAME."""
    path, _, name = given.rpartition(":")
    if not path.endswith(".py"):
        raise PivotmarkError(f"write a {what} as FILE.py:{placeholder}, not {given!r}")
    try:
        found = _run(Path(path).resolve(), Path(path).read_bytes()).get(name)
    except Exception as error:
        raise PivotmarkError(f"cannot load the {what} from {path}: {error!r}") from error
    if not callable(found):
        raise PivotmarkError(f"{path} defines no {placeholder.lower()} {name!r}")
    return found


@cache
def _run(path: Path, code: bytes) -> dict[str, Any]:
    """Once for each state of the file's code."""
    return runpy.run_path(str(path))


def scheme_named(name: str) -> "type[Scheme]":
    """Never runs a file, since the name may come from a key that someone else made."""
    if name in BUILT_IN:
        module, _, attribute = BUILT_IN[name].partition(".")
        return getattr(import_module(f"pivotmark.schemes.{module}"), attribute)
    return _registered.get(name) or _installed(name)


def _installed(name: str) -> "type[Scheme]":
    from importlib.metadata import entry_points

    points = entry_points(group=ENTRY_POINTS)
    if name not in points.names:
        others = sorted({*_registered, *points.names})
        unknown = unknown_name("scheme", name, [*BUILT_IN, MEANING, *others])
        raise PivotmarkError(
            f"{unknown}. For one of your own, name its code: `pivotmark --scheme FILE.py:Class "
            "COMMAND`, or pivotmark.extend.load_scheme"
        )
    try:
        scheme = points[name].load()
    except Exception as error:
        raise PivotmarkError(
            f"cannot load the scheme {name!r} from {points[name].value}: {error!r}"
        ) from error
    _require_scheme(scheme)
    if scheme.name != name:
        raise PivotmarkError(f"the entry point {name!r} must have its scheme's name, {scheme.name}")
    return register(scheme)


def _require_scheme(scheme: Any) -> None:
    from pivotmark.schemes.scheme import Scheme

    is_subclass = isinstance(scheme, type) and issubclass(scheme, Scheme)
    is_whole = is_subclass and not scheme.__abstractmethods__ and hasattr(scheme, "name")
    if not is_whole or all(
        getattr(scheme, way, None) is getattr(Scheme, way, None) for way in _WAYS
    ):
        raise PivotmarkError(f"{scheme!r} must subclass Scheme and define name, sample and score")
