"""The bytes that each token of a model writes, which is all that a key on words asks of it."""

import json
import os
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from pivotmark.errors import PivotmarkError
from pivotmark.units.pieces import spellings_of
from pivotmark.units.vocabulary import TokenizerFile, tokens_of

_ADVICE = "give a list of the text or UTF-8 bytes that each token writes"
_SPACE_SIGNS = ("Ġ".encode(), "▁".encode())
_TIDYING = {"ByteFallback", "Fuse", "Strip"}  # decoders that leave the spaces between words alone


def spellings(vocabulary: Any) -> tuple[bytes, ...]:
    """From a tokenizer's name, a tokenizer, or a list of pieces. Special tokens write nothing."""
    if isinstance(vocabulary, str | os.PathLike):
        file = TokenizerFile.of(os.fspath(vocabulary))
        file.identity  # noqa: B018 (names a damaged file)
        return _decoded(file.path.read_bytes())
    backend = getattr(vocabulary, "backend_tokenizer", vocabulary)
    if hasattr(backend, "to_str"):
        return _decoded(backend.to_str())
    if hasattr(vocabulary, "__iter__") and not isinstance(vocabulary, Mapping):
        return tuple(_listed(list(vocabulary)))
    raise PivotmarkError(f"cannot get the pieces of a {type(vocabulary).__name__}: {_ADVICE}")


@lru_cache(maxsize=2)
def _decoded(tokenizer_json: str | bytes) -> tuple[bytes, ...]:
    spec = json.loads(tokenizer_json)
    decoder = spec.get("decoder") or {"type": "none"}
    steps = [step for step in decoder.get("decoders", [decoder]) if step["type"] not in _TIDYING]
    match steps:
        case (
            [{"type": "ByteLevel"}]
            | [{"type": "Metaspace", "replacement": "▁"}]
            | [{"type": "Replace", "pattern": {"String": "▁"}, "content": " "}]
        ):
            pieces = spellings_of(spec)
        case [{"type": "WordPiece", "prefix": prefix}]:
            pieces = [
                (token[len(prefix) :] if token.startswith(prefix) else f" {token}").encode()
                for token in tokens_of(spec)
            ]
        case _:
            raise PivotmarkError(
                f"this tokenizer writes in no known encoding (its decoder is {decoder['type']}), "
                f"so its words cannot be marked; {_ADVICE}"
            )
    for added in spec.get("added_tokens") or ():
        if added["special"]:
            pieces[added["id"]] = b""
    return tuple(pieces)


def _listed(given: list[Any]) -> list[bytes]:
    if not given or not all(isinstance(piece, str | bytes) for piece in given):
        raise PivotmarkError(f"the vocabulary is not a list of pieces: {_ADVICE}")
    pieces = [p.encode(errors="replace") if isinstance(p, str) else p for p in given]
    if sum(p.startswith(_SPACE_SIGNS) for p in pieces) > sum(p.startswith(b" ") for p in pieces):
        raise PivotmarkError(
            "these pieces write Ġ or ▁ for a space, as a tokenizer names them and not as they "
            f"stand in text: pass the tokenizer itself, or {_ADVICE}"
        )
    return pieces
