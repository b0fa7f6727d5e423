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
        self, reader: "Reader", pieces: Pieces, table: Ints, ids: TokenIds, prompt: str | None
    ) -> None:
        """`pieces` are the key's, and `table` is from `first_tokens`."""
        super().__init__(ids, prompt)
        self._reader, self._pieces, self._table = reader, pieces, table

    def excerpt(self, start: int, end: int) -> Excerpt:
        own = super().excerpt(start, end)
        tokens, before = (self._reader.encode(self._text(ids)) for ids in (own.tokens, own.before))
        return Excerpt(tokens, before, start, self._prompt)

    def races(self, opinion: Opinion, start: int, end: int) -> Races:
        ids = self._ids[start:end]
        ids = ids[: np.argmax(np.append(ids >= len(self._pieces.endings), True))]  # that spell
        ours, theirs = _starts(self._pieces, ids), _starts(self._reader.pieces, opinion.tokens)
        _, units, steps = np.intersect1d(ours, theirs, return_indices=True)
        names = self._table.take(candidates(opinion)[0], mode="clip")
        names[steps, 0] = ids[units]
        positions = np.zeros(len(names), np.int64)
        positions[steps] = start + units
        return _races(opinion, names, positions)[steps]

    def _text(self, ids: TokenIds) -> str:
        """With "?" for each byte of a broken character, so that the bytes keep their places."""
        text = self._pieces.spelt(ids).decode(errors="surrogateescape")
        return text.encode(errors="replace").decode()


def _races(opinion: Opinion, names: Ints, positions: Ints) -> Races:
    columns, log_probs, usable = grouped(names, candidates(opinion)[1])
    runners = np.take_along_axis(names, columns, 1).clip(min=0).astype(np.uint32)
    seen, age = features(regrouped(opinion, runners, log_probs)), np.arange(len(names))
    unmarked = UNMARKED + 0.5 / (1 + ((opinion.start + age) / 5) ** 4)  # the free opening
    return Races(positions, unmarked, seen, runners, log_probs[:, 1:], usable, usable[:, 0])


def _starts(pieces: Pieces, ids: TokenIds) -> Ints:
    lengths = np.diff(pieces.bounds)[ids]
    return lengths.cumsum() - lengths


def first_tokens(ours: Pieces, theirs: Pieces) -> Ints:
    """For each of their tokens, the longest of ours that it starts with. Then one NAMELESS."""
    ids = {piece: token for token, piece in enumerate(_each(ours))}

    def first(piece: bytes) -> int:
        prefixes = (piece[:length] for length in range(len(piece), 0, -1))
        return next((ids[prefix] for prefix in prefixes if prefix in ids), NAMELESS)

    return np.array([*map(first, _each(theirs)), NAMELESS])


def _each(pieces: Pieces) -> list[bytes]:
    data = pieces.spellings.tobytes()
    return [data[start:end] for start, end in pairwise(pieces.bounds.tolist())]
