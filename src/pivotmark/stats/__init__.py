"""Statistics on pivots: is the text marked, how much of it, and which passages?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pivotmark.stats.discoveries import log10_qvalues
    from pivotmark.stats.locating.passages import passages
    from pivotmark.stats.locating.shares import share
    from pivotmark.stats.testing.single import test
    from pivotmark.stats.theory import efficiency, least_favourable, tokens_needed

__all__ = [
    "efficiency",
    "least_favourable",
    "log10_qvalues",
    "passages",
    "share",
    "test",
    "tokens_needed",
]

# Loaded on first use, so that importing one submodule does not import Numba and the rest.
_HOMES = {
    "efficiency": "theory",
    "least_favourable": "theory",
    "log10_qvalues": "discoveries",
    "passages": "locating.passages",
    "share": "locating.shares",
    "test": "testing.single",
    "tokens_needed": "theory",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
