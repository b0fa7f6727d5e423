"""A served model's opinions. Each comes from one window's text, and brings its own pieces."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from pivotmark.arrays import TokenIds
from pivotmark.assist.lead_in import guessed_request
from pivotmark.assist.opinions import CANDIDATES, Excerpt, Opinion
from pivotmark.assist.served.echo import EchoLister
from pivotmark.assist.served.listing import CannotList, Lead, Listed, Lister
from pivotmark.assist.served.llama_cpp import LlamaCppLister
from pivotmark.units.pieces import Pieces
from pivotmark.upstream.blocking import wait_for
from pivotmark.upstream.client import Client, own_authorization
from pivotmark.upstream.probing import first_model, identify, once_loaded

# In bytes. A window of prose is a third of the longest.
_LONGEST_TEXT, _LONGEST_PROMPT, _LONGEST_RIVAL, _OPENING = 8000, 4000, 128, 180
_ABSENT = -30.0  # the log probability of a place that the server's list does not fill
_BEYOND_THE_LIST = 2.0  # nats
_UNKNOWN = math.log(0.25), [(b"", math.log(0.5))]  # for a step of which the server says nothing


class ServedReader:
    """As `Reader`. Until the server has cut a text into tokens, its ids are its bytes."""

    def __init__(self, url: str, model: str | None, to_send: Callable[[str], str]) -> None:
        """`to_send` masks the secrets in a text."""
        self.to_send = to_send
        self._made_from = url, model, to_send
        self._client = Client(url).authorized(own_authorization())
        self._lister = wait_for(self._client, once_loaded(lambda: self._probed(model)))
        self.model = self._lister.model

    def __reduce__(self) -> tuple[object, ...]:
        return ServedReader, self._made_from

    def encode(self, text: str) -> TokenIds:
        return np.frombuffer(text.encode(errors="replace"), np.uint8).astype(np.uint32)

    def opinions(self, excerpts: Iterable[Excerpt]) -> Iterator[Opinion]:
        return (wait_for(self._client, self._opinion(excerpt)) for excerpt in excerpts)

    async def _probed(self, model: str | None) -> Lister:
        client, served = self._client, await identify(self._client, model)
        if served.kind == "ollama":
            raise CannotList(
                "Ollama lists likely tokens only for text that it writes; "
                "serve the same model file with llama-server"
            )
        lister: Lister
        if served.kind == "llama.cpp":
            name = await first_model(client) if served.has_one_model else served.model
            lister = LlamaCppLister(client, name, served.props)
        else:
            lister = EchoLister(client, served.model)
        await lister.probe()
        return lister

    async def _opinion(self, excerpt: Excerpt) -> Opinion:
        lead = await self._lead(excerpt)
        steps = await self._lister.listed(lead, _text(excerpt.tokens[:_LONGEST_TEXT]))
        _require_most(steps)
        ids: dict[bytes, int] = {b"": 0}
        tokens = np.zeros((len(steps), 1 + CANDIDATES), np.uint32)
        log_probs = np.full(tokens.shape, _ABSENT, np.float32)
        for row, step in enumerate(steps):
            pieces, chances = zip(*_candidates(step), strict=True)
            tokens[row, : len(pieces)] = [ids.setdefault(piece, len(ids)) for piece in pieces]
            log_probs[row, : len(pieces)] = chances
        return Opinion(
            tokens[:, 0],
            log_probs[:, 0],
            tokens[:, 1:],
            log_probs[:, 1:],
            excerpt.start,
            bool(excerpt.prompt) and not len(excerpt.before),
            Pieces.from_spellings(list(ids)),
        )

    async def _lead(self, excerpt: Excerpt) -> Lead:
        if len(excerpt.before):
            return Lead(_text(excerpt.before))
        prompt = _text(self.encode(self.to_send(excerpt.prompt or ""))[-_LONGEST_PROMPT:])
        request = prompt or guessed_request(_text(excerpt.tokens[:_OPENING]), _rarity)
        chat = await self._lister.chat(request)
        return Lead(chat, is_chat=True) if chat else Lead(f"{prompt}\n")


def _text(ids: TokenIds) -> str:
    return ids.astype(np.uint8).tobytes().decode(errors="ignore")


def _rarity(word: str) -> float:
    """With no vocabulary at hand, a longer word counts as rarer."""
    return min(len(word) - 2.5, 7) / 3


def _candidates(step: Listed) -> list[tuple[bytes, float]]:
    """What was written, then its likeliest rivals. Any numbers would be valid, if finite."""
    own, rivals = (step.log_prob, step.rivals) if step.rivals else _UNKNOWN
    rivals = sorted(rivals, key=lambda rival: -rival[1])[:CANDIDATES]
    own = rivals[-1][1] - _BEYOND_THE_LIST if own is None else own
    both = [(step.piece, own), *((piece[:_LONGEST_RIVAL], chance) for piece, chance in rivals)]
    return [(piece, min(max(chance, _ABSENT), 0.0)) for piece, chance in both]


def _require_most(steps: list[Listed]) -> None:
    """A server may misspell parts of characters, but one that misses plain text has failed."""
    listed, missed = 0, 0
    for step in steps:
        plain = len(step.piece.decode("ascii", "ignore"))
        listed, missed = (listed + plain, missed) if step.rivals else (listed, missed + plain)
    if missed > listed + 16:
        raise CannotList("it listed no likeliest tokens for most of a text")
