"""How a key picks the next stretch of an answer: one token among candidates, or one whole draft."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from pivotmark.errors import PivotmarkError
from pivotmark.generate.candidates import Selection
from pivotmark.generate.sampler import Sampler
from pivotmark.generate.sequence import MarkedSequence
from pivotmark.generate.upstream.backend import Continuation, Token
from pivotmark.jit.allowance import compiling
from pivotmark.keys.key import Key
from pivotmark.schemes.selector import Draft, Selector
from pivotmark.units.pieces import ending_of


class Chosen(NamedTuple):
    tokens: list[Token]
    finish_reason: str | None
    is_keyed: bool = False  # whether the key had a say


class Chooser(Protocol):
    def begin_with(self, prose: str) -> None:
        """Take the answer's first word, which the server chose."""

    async def next(self, continuation: Continuation, most_tokens: int) -> Chosen:
        """The tokens to go on with. They are not yet appended to the continuation."""


Choosers = Callable[[np.random.Generator], Chooser]


def choosers(key: Key | None) -> Choosers:
    """What makes a chooser for each answer. Without a key, the server's own tokens stand."""
    if key is None:
        return lambda rng: _ByToken(None, rng)
    key.require_active()
    if key.vocabulary is not None:
        raise PivotmarkError(
            f"key {key.name!r} is bound to a tokenizer, and an upstream is marked by its text; "
            "`pivotmark key new` without --tokenizer makes a key for every model"
        )
    if isinstance(scheme := key.scheme, Selector):
        under = _by_token(key.layers[0]) if scheme.under else lambda rng: _ByToken(None, rng)
        scheme.prepare()
        return lambda rng: _ByDraft(scheme, under(rng), rng)
    return _by_token(key)


def _by_token(key: Key) -> Callable[[np.random.Generator], "_ByToken"]:
    sampler = Sampler(key)
    with compiling():  # now, and not midway through an answer
        sampler.start(free_bits=0).choose([" one", " two"], [0.5, 0.5])
    return lambda rng: _ByToken(sampler.start(rng), rng)


def new_seed(rng: np.random.Generator) -> int:
    """A seed for one request. With one for the whole answer, each step would draw one number."""
    return int(rng.random() * 2**31)


class _ByToken:
    def __init__(self, sequence: MarkedSequence | None, rng: np.random.Generator) -> None:
        self._sequence, self._rng = sequence, rng

    def begin_with(self, prose: str) -> None:
        if self._sequence is not None:
            self._sequence.append(prose)

    def forks(self, count: int) -> list["_ByToken"]:
        if self._sequence is None:
            return [self] * count
        return [_ByToken(fork, self._rng) for fork in self._sequence.forks(count)]

    async def next(self, continuation: Continuation, most_tokens: int) -> Chosen:
        step, sequence = await continuation.step(new_seed(self._rng), most_tokens), self._sequence
        if sequence is None:
            return Chosen([step.sampled], step.finish_reason)
        is_keyed = not sequence.in_opening
        if not step.is_open or (is_keyed and len(step.candidates) == 1):
            sequence.append(step.sampled.piece)
            return Chosen([step.sampled], step.finish_reason)
        probabilities = [probability for probability, _ in step.candidates.values()]
        piece = sequence.choose(list(step.candidates), probabilities, step.sampled.piece)
        return Chosen([Token(piece, step.candidates[piece][1])], step.finish_reason, is_keyed)


class _ByDraft:
    def __init__(self, scheme: Selector, under: _ByToken, rng: np.random.Generator) -> None:
        self._scheme, self._under = scheme, under
        self._selection = Selection(scheme, 2**62, rng)  # the answer keeps the limit

    def begin_with(self, prose: str) -> None:
        self._selection.written = Draft(prose, length=1)
        self._under.begin_with(prose)

    async def next(self, continuation: Continuation, most_tokens: int) -> Chosen:
        wanted = min(self._selection.wanted, most_tokens)
        # One after the other: each finds the answer so far in the server's cache.
        forks = self._under.forks(self._scheme.drafts)
        drafted = [await self._drafted(fork, continuation.fork(), wanted) for fork in forks]
        drafts = [_as_draft(stretch) for stretch in drafted]
        best = await asyncio.to_thread(self._selection.keep, drafts)  # an encoder takes a while
        self._under = forks[best]
        return drafted[best]._replace(is_keyed=len(set(drafts)) > 1)

    async def _drafted(self, by: _ByToken, continuation: Continuation, most: int) -> Chosen:
        tokens: list[Token] = []
        while True:
            (token,), finish_reason, _ = await by.next(continuation, most)
            tokens.append(token)
            most -= token.length
            at_end = self._scheme.by_sentence and ending_of(token.piece.decode(errors="replace"))
            if finish_reason or at_end or most <= 0:
                return Chosen(tokens, finish_reason)
            continuation.append(token)


def _as_draft(stretch: Chosen) -> Draft:
    said = stretch.tokens[:-1] if stretch.finish_reason == "stop" else stretch.tokens
    text = b"".join(token.piece for token in said).decode(errors="replace")
    return Draft(text, length=len(said), ended=stretch.finish_reason is not None)
