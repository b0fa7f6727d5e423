"""Per scheme: how to sample and what the pivot is."""

from importlib import import_module
from typing import TYPE_CHECKING

from pivotmark.errors import unknown_name

if TYPE_CHECKING:
    from pivotmark.schemes.scheme import Scheme

# Imported by name, so that a check loads only its own scheme.
_BUILT_IN = {
    "gumbel": "gumbel.Gumbel",
    "greenlist": "greenlist.GreenList",
    "synthid": "synthid.SynthId",
    "payload": "payload.GumbelWithPayload",
}


def scheme_named(name: str) -> "type[Scheme]":
    if name not in _BUILT_IN:
        raise unknown_name("scheme", name, _BUILT_IN)
    module, _, attribute = _BUILT_IN[name].partition(".")
    return getattr(import_module(f"pivotmark.schemes.{module}"), attribute)
