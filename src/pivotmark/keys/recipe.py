"""What a key file says about its numbers, and how an engine's settings become a scheme."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pivotmark.settings import Setting
from pivotmark.units.vocabulary import Vocabulary

if TYPE_CHECKING:
    from pivotmark.schemes.scheme import Scheme

Values = dict[str, Any]  # settings and secrets together; "device" and "unit" too

_GUESSABLE_BITS = 48


@dataclass(frozen=True, slots=True)
class Recipe:
    """One randomness format, native or an engine's."""

    settings: Mapping[str, Setting]
    build: Callable[[Values], "Scheme"]
    fresh: Callable[[], Values]  # a new secret
    cautions: Callable[[Values], list[str]] = lambda values: []
    needs_device: Callable[[Values], bool] = lambda values: False
    # Runs once, on import: fills in what the engine reads from elsewhere.
    complete: Callable[[Values, Vocabulary], Values] = lambda values, vocabulary: values
    # For a format that takes no tokenizer: the unit as the key file records it.
    unit: Callable[[Values], dict[str, Any]] | None = None


def weak_key(*keys: int, published: tuple[int, ...] = ()) -> list[str]:
    """A caution for a secret that is public or small enough to search."""
    if any(key in published for key in keys):
        return ["this secret is a published default: anyone can detect, forge or strip the mark"]
    if any(key.bit_length() < _GUESSABLE_BITS for key in keys):
        return [
            "this secret is short enough to guess; `pivotmark key new --engine` makes a longer one"
        ]
    return []
