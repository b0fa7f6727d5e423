"""What an assistant makes of each step of a text, from the text alone and never from a key."""

from dataclasses import dataclass
from typing import Any

from pivotmark.arrays import TokenIds
from pivotmark.units.pieces import Pieces

CANDIDATES = 32
OVERLAP = 48  # tokens before an excerpt, read as its context


@dataclass(frozen=True, slots=True)
class Opinion:
    """Of a run of steps. A token may be the model's own, or a group of them in a key's terms."""

    tokens: Any
    log_probs: Any  # float32 [n], of the tokens
    rivals: Any  # [n, rivals]: the likeliest other tokens, likeliest first
    rival_log_probs: Any  # float32 [n, rivals]
    start: int  # about how many tokens of the document stand before
    informed: bool  # the model saw the real prompt
    pieces: Pieces | None = None  # what its tokens spell, unless they are the reader's


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Part of a document, in the model's tokens."""

    tokens: TokenIds
    before: TokenIds  # empty at the document's start
    start: int
    prompt: str | None
