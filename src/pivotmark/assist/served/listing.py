"""What a server says of given text: at each of its tokens, which others were likely."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from operator import eq, itemgetter
from typing import NamedTuple

from pivotmark.upstream.client import Client, UpstreamFailure

_LONGEST_CHARACTER = 4  # bytes


class CannotList(UpstreamFailure):
    def __init__(self, cause: str) -> None:
        super().__init__(f"it cannot assist: {cause}")


class Listed(NamedTuple):
    piece: bytes
    log_prob: float | None  # None where the server does not tell
    rivals: list[tuple[bytes, float]]


class Lead(NamedTuple):
    """What the model reads before the text."""

    text: str
    is_chat: bool = False  # laid out by the model's template


class Lister(ABC):
    """One model on one kind of server."""

    def __init__(self, client: Client, model: str) -> None:
        self._client, self.model = client, model

    @abstractmethod
    async def chat(self, request: str) -> str | None:
        """The template around a user's request, if the server shows it."""

    @abstractmethod
    async def listed(self, lead: Lead, text: str) -> list[Listed]:
        """The pieces spell the text, or as much of its start as the model has room for."""

    async def probe(self) -> None:
        steps = await self.listed(Lead("Count: one two"), " three four five six seven eight")
        if not any(step.log_prob is not None and len(step.rivals) > 1 for step in steps):
            raise CannotList("it lists no likeliest tokens for given text")
        # llama-cpp-python's server does this for a model with no opening token.
        best = (max(step.rivals, key=itemgetter(1), default=(b"",))[0] for step in steps)
        if 2 * sum(map(eq, best, (step.piece for step in steps[1:]))) > len(steps):
            raise CannotList("its lists are one token ahead of the text")


def aligned(pieces: Sequence[bytes], lead: str, text: str) -> Iterator[tuple[int | None, bytes]]:
    """The text in parts, each with the index of the piece that spells it, if one does.

    Servers add special tokens and spaces, and misspell tokens that hold part of a character.
    """
    whole, done, at, slack = (lead + text).encode(), len(lead.encode()), 0, 0
    for index, piece in enumerate(pieces):
        start = whole.find(piece, at, at + slack + len(piece)) if piece else -1
        if start < 0:
            slack += max(len(piece), _LONGEST_CHARACTER)
            continue
        at, slack = start + len(piece), 0
        if start >= done:
            if start > done:
                yield None, whole[done:start]
            yield index, piece
            done = at
    if done < len(whole):
        yield None, whole[done:]
