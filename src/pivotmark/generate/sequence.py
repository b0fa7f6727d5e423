"""One sequence as it is being marked: its free opening, its memory, and the way back."""

import copy
import math
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from pivotmark.arrays import TokenIds
from pivotmark.errors import PivotmarkError
from pivotmark.generate.logits import NO_CONTEXT, HostLogits
from pivotmark.generate.ranks import Ranked
from pivotmark.schemes.scheme import Memory, Scheme, quantile_index

Piece = TypeVar("Piece", str, bytes)

_NO_ID = 0xFFFFFFFF  # in the place of a piece that came as text


class MarkedSequence:
    """Made by `Sampler.start`. `sample` and `choose` append what they return.

    It is sampled freely until its tokens' surprisal reaches `free_bits`, so that one prompt gets
    many answers. `rng` makes every draw that the key does not decide.
    """

    def __init__(
        self,
        scheme: Scheme,
        memory: Memory | None,
        pieces: Sequence[bytes] | None,
        rng: np.random.Generator,
        free_bits: float,
    ) -> None:
        self._scheme, self._memory, self._pieces, self._rng = scheme, memory, pieces, rng
        self._ids, self._length = np.empty(64, np.uint32), 0
        self._free_bits = free_bits
        self._opening = [(-1, 0.0)]  # each free step's position, and the bits spent up to it

    def __len__(self) -> int:
        return self._length

    def __bool__(self) -> bool:
        return True

    @property
    def in_opening(self) -> bool:
        """True while the model has had too little choice for the key to have taken over."""
        return self._opening[-1][1] < self._free_bits

    def sample(self, logits: Any) -> int:
        """The next token, from one row of logits after temperature, top-k and top-p."""
        logits = logits if hasattr(logits, "ndim") else np.asarray(logits)
        if logits.ndim != 1 and logits.shape[:-1] != (1,):
            raise PivotmarkError(f"a sequence takes one row of logits, not {list(logits.shape)}")
        return sample_each([self], logits.reshape(1, logits.shape[-1]))[0]

    def choose(
        self, pieces: Sequence[Piece], probabilities: Any, sampled: Piece | None = None
    ) -> Piece:
        """The next piece, from candidates given as text or bytes. It needs a key on words.

        If the list holds only the likeliest candidates, give their probabilities as they are and
        the piece that the server `sampled`. That one is kept when it lies outside the list, which
        leaves the model's distribution exactly as it is.
        """
        memory, spelt = self._text_memory(), [_bytes(piece) for piece in pieces]
        weights = np.asarray(probabilities, np.float64)
        if weights.shape != (len(spelt),):
            raise PivotmarkError(f"{len(spelt)} candidates need as many probabilities, in one row")
        listed = weights.tolist()  # for a few numbers, NumPy's reductions cost far more
        total = sum(listed)
        if not 0 < total < math.inf or min(listed) < 0:
            raise PivotmarkError("probabilities must be finite, not negative (or logs), not all 0")
        if sampled is not None and _bytes(sampled) not in spelt:
            # Its own probability is unknown, but no larger than any in the list.
            chosen, chance = sampled, float(weights[weights > 0].min()) / max(total, 1)
        else:
            if not self.in_opening:
                index = memory.choose(spelt, weights / total, self._rng)
            elif sampled is None:
                index = quantile_index(weights, self._rng.random())
            else:
                index = spelt.index(_bytes(sampled))
            chosen, chance = pieces[index], weights[index] / (total if sampled is None else 1)
        if self.in_opening and chance > 0:
            self._spend(-math.log(min(chance, 1)))
        self.append(chosen)
        return chosen

    def append(self, piece: int | str | bytes) -> None:
        """Go on with a token id, or a piece of text, that the key did not choose."""
        if isinstance(piece, str | bytes):
            self._text_memory().append(_bytes(piece))
            self._push(_NO_ID)
        elif not 0 <= piece < _NO_ID:
            raise PivotmarkError("ids must be token ids: whole numbers from 0")
        else:
            self._push(piece)

    def roll_back(self, length: int) -> None:
        """Keep the first `length` pieces, as if nothing had come after them."""
        if not 0 <= length <= self._length:
            raise PivotmarkError(f"cannot roll a sequence of {self._length} back to {length}")
        self._length = length
        while self._opening[-1][0] >= length:
            self._opening.pop()
        if self._memory is not None:
            self._memory.roll_back(length)

    def forks(self, count: int) -> list["MarkedSequence"]:
        """Copies that go on like independent draws from the model, each of them marked."""
        forks, seed = [copy.copy(self) for _ in range(count)], int(self._rng.random() * 2**53)
        for rank, fork in enumerate(forks, 1):
            fork._ids, fork._opening = self._ids.copy(), self._opening.copy()
            fork._memory = Ranked(self._text_memory(), rank, seed)
        return forks

    def starts_with(self, ids: TokenIds) -> bool:
        return len(ids) <= self._length and np.array_equal(self._ids[: len(ids)], ids)

    def follow(self, ids: TokenIds, *, keep_opening: bool = False) -> None:
        """Become these ids: roll back to where they part from this sequence, and append."""
        own = self._ids[: self._length]
        if own.tobytes() == ids.tobytes():
            return
        shared = min(len(own), len(ids))
        (parting,) = (own[:shared] != ids[:shared]).nonzero()
        if keep_opening:
            self._opening = [(-1, self._opening[-1][1])]
        self.roll_back(int(parting[0]) if len(parting) else shared)
        if self._memory is None:
            self._ids, self._length = ids.copy(), len(ids)
        for token in ids[self._length :].tolist():
            self._push(token)

    def _context(self) -> TokenIds | None:
        if self._memory is not None:
            self._known_pieces()
            return None if self.in_opening else NO_CONTEXT
        written = self._ids[: self._length]
        return None if self.in_opening else self._scheme.source.next_context(written)

    def _push(self, token: int) -> None:
        if self._memory is not None and token != _NO_ID:
            # A model may have more rows than its tokenizer has tokens; those write nothing.
            pieces = self._known_pieces()
            self._memory.append(pieces[token] if token < len(pieces) else b"")
        if self._length == len(self._ids):
            self._ids = np.concatenate([self._ids, np.empty(self._length + 1, np.uint32)])
        self._ids[self._length] = token
        self._length += 1

    def _spend(self, surprisal: float) -> None:
        self._opening.append((self._length, self._opening[-1][1] + surprisal / math.log(2)))

    def _text_memory(self) -> Memory:
        if self._memory is None:
            raise PivotmarkError(
                "this key marks a tokenizer's ids, so it cannot take pieces of text; "
                "`pivotmark key new` without --tokenizer makes a key on words"
            )
        return self._memory

    def _known_pieces(self) -> Sequence[bytes]:
        if self._pieces is None:
            raise PivotmarkError(
                "a key on words must know what each token writes: give the model's tokenizer, "
                "as in Sampler(key, vocabulary=tokenizer)"
            )
        return self._pieces


def sample_each(sequences: Sequence[MarkedSequence], logits: Any) -> list[int]:
    """One step of a sampler's sequences, from a row of logits for each."""
    if not sequences:
        return []
    scheme, rng = sequences[0]._scheme, sequences[0]._rng
    rows = readable(logits, scheme, [s._memory for s in sequences if s._memory is not None])
    tokens = rows.sample([sequence._context() for sequence in sequences], rng)
    for row, (sequence, token) in enumerate(zip(sequences, tokens, strict=True)):
        if sequence.in_opening:
            sequence._spend(rows.surprisal(row, token))
        sequence._push(token)
    return tokens


def readable(logits: Any, scheme: Scheme, memories: Sequence[Memory] = ()) -> Any:
    """The logits, ready to be sampled where they lie if the scheme can, and else on the host."""
    if logits.ndim != 2 or not logits.shape[1]:
        raise PivotmarkError(f"logits must be [batch, vocabulary], not {list(logits.shape)}")
    if getattr(logits, "is_cuda", False) and not memories and (race := scheme.as_race()):
        from pivotmark.generate.device_logits import DeviceLogits

        return DeviceLogits(logits, race)
    return HostLogits(logits, memories or [scheme] * len(logits))


def _bytes(piece: str | bytes) -> bytes:
    if isinstance(piece, str):
        return piece.encode(errors="replace")
    if not isinstance(piece, bytes):
        raise PivotmarkError(f"a candidate must be text or bytes, not {type(piece).__name__}")
    return piece
