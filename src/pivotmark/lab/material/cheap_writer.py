"""A stand-in for a language model, which writes thousands of answers a second.

At each step it draws a few offers from what followed the last unit in its text, and gives them
random weights. So, as with a real model, a context recurs with other odds each time.
"""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from pivotmark.arrays import Floats, Ints, TokenIds
from pivotmark.errors import PivotmarkError
from pivotmark.jit import kernel
from pivotmark.keys.key import Key
from pivotmark.lab.material.scoring import tokenizer_of
from pivotmark.randomness.words import WordSource, as_rows, context_of
from pivotmark.schemes.gumbel import Gumbel
from pivotmark.units.words.reader import STEM_SHIFT

OFFERS = 8
_SPREAD = 2.5  # of the log weights; it gives about as much evidence as a small chat model
_ASTRAY = 0.15  # the share of offers that ignore the last unit, and so make new phrases
_AT_ONCE = 2048  # answers
_SENTENCE = 15  # words
_WORD = re.compile(r"[^\W\d_]+(?:['\u2019-][^\W\d_]+)*")

Choose = Callable[[TokenIds, TokenIds, Floats], Ints]  # (rows so far, offers, weights) -> columns


class CheapWriter:
    def __init__(self, ids: TokenIds) -> None:
        self._ids, self._order = ids, ids.argsort(kind="stable")
        self._first = ids[self._order].searchsorted(ids)
        self._count = ids[self._order].searchsorted(ids, "right") - self._first

    def write(
        self,
        count: int,
        length: int,
        rng: np.random.Generator,
        choose: Choose | None = None,
        offers: int = OFFERS,
    ) -> TokenIds:
        """A row for each answer. Without `choose` they are unmarked."""
        written = np.empty((count, length), np.uint32)
        weights = np.exp(_SPREAD * rng.standard_normal((8 * _AT_ONCE, offers)))  # drawn only once
        for rows in np.split(written, range(_AT_ONCE, count, _AT_ONCE)):
            places = rng.integers(len(self._ids), size=len(rows))
            for step in range(length):
                draws = rng.random((len(rows), offers if choose else 1))
                offered = _followers(self._order, self._first, self._count, places, draws)
                own = weights[rng.integers(len(weights) - len(rows)) :][: len(rows)]
                chosen = choose(rows[:, :step], self._ids[offered], own) if choose else 0
                places = offered[np.arange(len(rows)), chosen]
                rows[:, step] = self._ids[places]
        return written


def speller(key: Key, texts: Sequence[str]) -> Callable[[TokenIds], list[str]]:
    """What turns rows of the texts' ids into text. Words get a full stop now and then."""
    if key.vocabulary:
        decode = tokenizer_of(key.vocabulary.name).decode
        return lambda rows: list(map(decode, rows.tolist()))
    batch = key.unit.encode(texts)
    words: dict[int, str] = {}
    for row, text in enumerate(texts):
        edges = key.unit.offsets(text, batch[row], np.arange(len(batch[row]) + 1)).tolist()
        pieces = (_WORD.search(text, start, end) for start, end in pairwise(edges))
        words |= {i: p[0] for i, p in zip(batch[row].tolist(), pieces, strict=True) if p}

    def spelt(row: list[int]) -> str:
        sentences = (row[at : at + _SENTENCE] for at in range(0, len(row), _SENTENCE))
        return " ".join(
            " ".join([words.get(i, "") for i in s]).capitalize() + "." for s in sentences
        )

    return lambda rows: list(map(spelt, rows.tolist()))


def steps_offered(key: Key, rows: TokenIds, offers: TokenIds) -> tuple[TokenIds, TokenIds]:
    """The context and token that the key would score for each offer. No secret enters."""
    source = key.scheme.source
    tails = np.zeros((len(rows), source.reach + 1), np.uint32)
    known = min(source.reach, rows.shape[1])
    tails[:, -1 - known : -1] = rows[:, rows.shape[1] - known :]
    if isinstance(source, WordSource):
        stems = (offers.ravel() >> STEM_SHIFT).view(np.uint32)
        return as_rows(_contexts(tails, offers, source.width)), stems
    return tails[:, -1 - source.width : -1].repeat(offers.shape[1], 0), offers.ravel()


def marking(key: Key, rng: np.random.Generator) -> Choose:
    """The key's own race, except that a context which recurs is marked as if it were new."""
    scheme = key.scheme
    if not isinstance(scheme, Gumbel) or scheme.payload_bits:
        raise PivotmarkError(f"the cheap writer marks with plain Gumbel-max, not {scheme.name}")

    def choose(rows: TokenIds, offers: TokenIds, weights: Floats) -> Ints:
        contexts, tokens = steps_offered(key, rows, offers)
        mixer = scheme.source.mixer
        uniforms = mixer.to_uniforms(mixer.draw(scheme.seeds(contexts, rng), tokens))
        times = -np.log(uniforms).reshape(offers.shape)
        return _winners(tokens.reshape(offers.shape), times, weights, rng.random(len(rows)))

    return choose


@kernel
def _followers(order: Ints, first: Ints, count: Ints, places: Ints, draws: Floats) -> Any:
    offered = np.empty(draws.shape, np.int64)
    for row, place in enumerate(places):
        for column, draw in enumerate(draws[row]):
            if draw < _ASTRAY:
                offered[row, column] = int(draw / _ASTRAY * len(order))
            else:
                twin = first[place] + int((1 - draw) / (1 - _ASTRAY) * count[place]) % count[place]
                offered[row, column] = order[twin] + 1
    return np.minimum(offered, len(order) - 1)


@kernel
def _contexts(tails: TokenIds, offers: TokenIds, width: int) -> Ints:
    contexts = np.empty(offers.shape, np.int64)
    for row, tail in enumerate(tails):
        for column, offer in enumerate(offers[row]):
            tail[-1] = offer
            contexts[row, column] = context_of(tail, 0, len(tail) - 1, width)
    return contexts.ravel()


@kernel
def _winners(tokens: TokenIds, times: Floats, weights: Floats, draws: Floats) -> Ints:
    """Offers of one token or stem share a clock, and one of the winner's is drawn by weight."""
    winners = np.zeros(len(tokens), np.int64)
    for row in range(len(tokens)):
        soonest, token, left = np.inf, tokens[row, 0], 0.0
        for column in range(tokens.shape[1]):
            rate = 0.0
            for other in range(tokens.shape[1]):
                rate += weights[row, other] * (tokens[row, other] == tokens[row, column])
            if times[row, column] < soonest * rate:
                soonest, token, left = times[row, column] / rate, tokens[row, column], rate
        left *= draws[row]
        for column in range(tokens.shape[1]):
            if tokens[row, column] == token and left >= 0:
                winners[row], left = column, left - weights[row, column]
    return winners
