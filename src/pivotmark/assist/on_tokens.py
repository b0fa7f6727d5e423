"""A document under a key on tokens, whether or not they are the assisting model's own."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from pivotmark.arrays import Ints, TokenIds
from pivotmark.assist.features import features
from pivotmark.assist.opinions import OVERLAP, Excerpt, Opinion
from pivotmark.assist.races import NAMELESS, UNMARKED, Races, candidates, grouped, regrouped
from pivotmark.units.pieces import Pieces

if TYPE_CHECKING:
    from pivotmark.assist.reader import Reader


class OnTokens:
    def __init__(self, ids: TokenIds, prompt: str | None) -> None:
        self._ids, self._prompt = ids, prompt

    def excerpt(self, start: int, end: int) -> Excerpt:
        before = self._ids[max(start - OVERLAP, 0) : start]
        return Excerpt(self._ids[start:end], before, start, self._prompt)

    def races(self, opinion: Opinion, start: int, end: int) -> Races:
        names = candidates(opinion)[0].astype(np.int64)
        return _races(opinion, names, start + np.arange(len(names)))


class OnOtherTokens(OnTokens):
    """Where a token of each tokenizer starts at one place, the model's stand for the key's."""

    def __init__(
        self, reader: "Reader", first_tokens: "FirstTokens", ids: TokenIds, prompt: str | None
    ) -> None:
        super().__init__(ids, prompt)
        self._reader, self._first_tokens, pieces = reader, first_tokens, first_tokens.ours
        # A model may have rows beyond its tokenizer's, which spell nothing.
        lengths = np.append(np.diff(pieces.bounds), 0).take(ids, mode="clip")
        self._starts = np.concatenate([[0], lengths.cumsum()])
        self._data = reader.to_send(_text(pieces.spelt(ids))).encode()

    def excerpt(self, start: int, end: int) -> Excerpt:
        earliest, first, last = self._starts[[max(start - OVERLAP, 0), start, end]]
        before, own = (_text(self._data[a:b]) for a, b in ((earliest, first), (first, last)))
        return Excerpt(self._reader.encode(own), self._reader.encode(before), start, self._prompt)

    def races(self, opinion: Opinion, start: int, end: int) -> Races:
        ids, pieces = self._ids[start:end], opinion.pieces or self._reader.pieces
        ours = self._starts[start:end] - self._starts[start]
        _, units, steps = np.intersect1d(ours, _starts(pieces, opinion.tokens), return_indices=True)
        names = self._first_tokens.of(pieces).take(candidates(opinion)[0], mode="clip")
        names[steps, 0] = ids[units]
        positions = np.zeros(len(names), np.int64)
        positions[steps] = start + units
        return _races(opinion, names, positions)[steps]


def _text(data: bytes) -> str:
    """With "?" for each byte of a broken character, so that the bytes keep their places."""
    return data.decode(errors="surrogateescape").encode(errors="replace").decode()


def _races(opinion: Opinion, names: Ints, positions: Ints) -> Races:
    columns, log_probs, usable = grouped(names, candidates(opinion)[1])
    runners = np.take_along_axis(names, columns, 1).clip(min=0).astype(np.uint32)
    seen, age = features(regrouped(opinion, runners, log_probs)), np.arange(len(names))
    unmarked = UNMARKED + 0.5 / (1 + ((opinion.start + age) / 5) ** 4)  # the free opening
    return Races(positions, unmarked, seen, runners, log_probs[:, 1:], usable, usable[:, 0])


def _starts(pieces: Pieces, ids: TokenIds) -> Ints:
    lengths = np.diff(pieces.bounds)[ids]
    return lengths.cumsum() - lengths


class FirstTokens:
    """For each of a model's tokens, the longest of the key's that it starts with."""

    def __init__(self, ours: Pieces) -> None:
        self.ours, self._ids = ours, {piece: token for token, piece in enumerate(_each(ours))}
        self._last: tuple[Pieces, Ints] | None = None

    def of(self, theirs: Pieces) -> Ints:
        """By their id, and then one NAMELESS."""
        if self._last is None or self._last[0] is not theirs:
            self._last = theirs, np.array([*map(self._first, _each(theirs)), NAMELESS])
        return self._last[1]

    def _first(self, piece: bytes) -> int:
        prefixes = (piece[:length] for length in range(len(piece), 0, -1))
        return next((self._ids[prefix] for prefix in prefixes if prefix in self._ids), NAMELESS)


def _each(pieces: Pieces) -> list[bytes]:
    data = pieces.spellings.tobytes()
    return [data[start:end] for start, end in pairwise(pieces.bounds.tolist())]
