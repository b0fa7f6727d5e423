"""Per scheme: how to sample and what the pivot is."""

from importlib import import_module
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
_WAYS = ("sample", "memories", "best")  # to put the mark in: a scheme defines one
_registered: dict[str, "type[Scheme]"] = {}


def register(scheme: SchemeType) -> SchemeType:
    """A class decorator: lets this process make and load keys of your own scheme.

    For the command, list the class under the entry-point group "pivotmark.schemes" instead.
    """
    _require_scheme(scheme)
    if scheme.name in BUILT_IN:
        raise PivotmarkError(f"{scheme.name!r} is a built-in scheme; give yours another name")
    _registered[scheme.name] = scheme
    return scheme


def scheme_named(name: str) -> "type[Scheme]":
    if name in BUILT_IN:
        module, _, attribute = BUILT_IN[name].partition(".")
        return getattr(import_module(f"pivotmark.schemes.{module}"), attribute)
    return _registered.get(name) or _installed(name)


def _installed(name: str) -> "type[Scheme]":
    from importlib.metadata import entry_points

    points = entry_points(group=ENTRY_POINTS)
    if name not in points.names:
        raise unknown_name("scheme", name, [*BUILT_IN, *sorted({*_registered, *points.names})])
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
