"""The errors that a user can act on."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec

_EXTRAS = {
    "models": ("torch", "transformers"),
    "web": ("fastapi", "uvicorn"),
    "lab": ("matplotlib",),
    "ray": ("ray",),
}


class PivotmarkError(ValueError):
    """Bad input or settings. The message is one line, names the cause and holds no secret."""


class MissingExtraError(PivotmarkError, ImportError):
    """A feature's optional packages are not installed."""


class InvalidReceipt(PivotmarkError):
    """A receipt does not hold. The message says why."""


class UnmarkedWarning(UserWarning):
    """Text is being written that the key could not mark."""


def require_extra(extra: str, purpose: str) -> None:
    """Stop with the install command unless the extra's packages are there."""
    if not all(find_spec(package) for package in _EXTRAS[extra]):
        raise MissingExtraError(
            f"{purpose} needs the '{extra}' extra: pip install 'pivotmark[{extra}]' "
            f"(in a checkout: pip install '.[{extra}]')"
        )


def unknown_name(kind: str, name: str, known: Iterable[str]) -> PivotmarkError:
    """The error for a misspelt choice, with what would work."""
    choices = list(known)
    close = get_close_matches(name, choices, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    return PivotmarkError(f"unknown {kind} {name!r}{hint}; choose from: {', '.join(choices)}")
