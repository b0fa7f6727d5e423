"""Which tokens are scored: those with a context, and each repeat only once."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pivotmark.arrays import Bools, Ints, TokenIds
from pivotmark.errors import PivotmarkError
from pivotmark.jit import interpretable, interpretable_on, kernel, portable
from pivotmark.randomness.repeats import RepeatFilter
from pivotmark.units.batch import TokenBatch
from pivotmark.wrapping import GOLDEN, add, mix, times

PADDING = 0xFFFFFFFF
_USUAL_WIDTH = 4
_CHUNK = 1 << 13  # steps at a time, so that intermediate arrays stay in the cache

PerStep = Callable[[TokenIds, TokenIds], Any]  # (contexts [n, width], tokens [n]) -> [n, ...]


class StreamBatch(TokenBatch):
    """The next tokens of a stream, after `carried` earlier ones that serve only as context."""

    def __init__(
        self, ids: TokenIds, carried: int, filters: Mapping[Hashable, RepeatFilter]
    ) -> None:
        super().__init__(ids, np.array([0, len(ids)]))
        answers: dict[Hashable, Bools] = {}

        def unseen(rule: Hashable, identities: Ints) -> Bools:
            """Which identities the stream meets for the first time, by this rule's own memory."""
            if rule not in answers:
                answers[rule] = filters[rule](identities)
            return answers[rule]

        self.carried, self.unseen = carried, unseen


@dataclass(slots=True)  # not frozen, since that is slow to build
class Steps:
    """Chosen tokens of a batch; document d owns `at[bounds[d]:bounds[d + 1]]`."""

    ids: TokenIds
    origins: Ints  # where each document's first token stands in `ids`
    width: int
    at: Ints  # indices into `ids`
    bounds: Ints
    rule: tuple[Hashable, ...]  # how they were chosen: width, first index, and each identity
    unseen: Callable[[Hashable, Ints], Bools] | None  # in a stream
    contexts: TokenIds | None = None  # a row for each of `ids`, if not simply the ids before it
    _kept: dict[str, Any] = field(default_factory=dict, init=False)  # for keys that share steps

    @classmethod
    def every(cls, batch: TokenBatch, width: int, first: int) -> "Steps":
        """Each document's tokens from index `first` on. A context that is too short is padded."""
        ids, origins, rule, unseen = batch.ids, batch.bounds[:-1], (width, first), None
        if isinstance(batch, StreamBatch):
            first, unseen = max(first, batch.carried), batch.unseen
        if first < width:
            ids, origins = _pad(ids, batch.bounds, width)
        return cls(ids, origins, width, *_every(origins, batch.bounds, first), rule, unseen)

    @classmethod
    def unrepeated(cls, batch: TokenBatch, width: int, first: int, identity: PerStep) -> "Steps":
        """`every(...).distinct(identity)` for an identity that no key enters: keys share it."""

        def choose() -> Steps:
            return cls.every(batch, width, first).distinct(identity)

        return batch.once((width, first, identity), choose)

    def map(self, function: PerStep) -> Any:
        """`function` of every step's context and token."""
        if "head" not in self._kept:
            self._kept["head"] = self._inputs(self.at[:_CHUNK])
        head = function(*self._kept["head"])
        if len(self.at) <= _CHUNK:
            return head
        values = np.empty((len(self.at), *head.shape[1:]), head.dtype)
        values[:_CHUNK] = head
        for start in range(_CHUNK, len(self.at), _CHUNK):
            part = slice(start, start + _CHUNK)
            values[part] = function(*self._inputs(self.at[part]))
        return values

    def distinct(self, identity: PerStep) -> "Steps":
        """The steps whose int64 `identity` is new to their document.

        A stream knows its memory by `identity`, so that is a function or a method, not a closure.
        """
        rule = (*self.rule, identity)
        if self.unseen is None:
            at, bounds = _first_seen(self.map(identity), self.at, self.bounds)
        elif _is_made_anew(identity):
            raise PivotmarkError("in a stream, `distinct` takes a function or method, no closure")
        else:
            at = self.at[self.unseen(rule, self.map(identity))]
            bounds = np.array([0, len(at)])
        return Steps(
            self.ids, self.origins, self.width, at, bounds, rule, self.unseen, self.contexts
        )

    def positions(self) -> Ints:
        """Each step's token index within its document."""
        if "positions" not in self._kept:
            self._kept["positions"] = _positions(self.at, self.bounds, self.origins)
        return self._kept["positions"]

    def _inputs(self, at: Ints) -> tuple[TokenIds, TokenIds]:
        if self.contexts is None:
            return _gather(self.ids, at, self.width)
        return self.contexts.take(at, axis=0), self.ids.take(at)


def _is_made_anew(identity: PerStep) -> bool:
    """Whether the next call may pass another object: a lambda, a local function or a partial."""
    return not hasattr(identity, "__self__") and "<" in getattr(identity, "__qualname__", "<")


@interpretable
@kernel
def context_identity(contexts: TokenIds, tokens: TokenIds) -> Ints:
    """An unkeyed hash of each context. A collision only drops a token from the score."""
    identities = np.empty(len(contexts), np.int64)
    for row in range(len(contexts)):
        state = 0
        for column in range(contexts.shape[1]):
            state = times(add(state, np.int64(contexts[row, column])), GOLDEN)
            state ^= state >> 29
        identities[row] = state
    return identities


def pair_identity(contexts: TokenIds, tokens: TokenIds) -> Ints:
    """An unkeyed hash of each context together with its token."""
    return context_identity(contexts, tokens) * GOLDEN + tokens


@kernel
def ends_in_repeat(ids: TokenIds, width: int) -> bool:
    """Whether the last `width` ids stood together earlier."""
    last = len(ids) - width
    for start in range(last):
        matched = 0
        while matched < width and ids[start + matched] == ids[last + matched]:
            matched += 1
        if matched == width:
            return True
    return False


@interpretable
@kernel
def _pad(ids: TokenIds, bounds: Ints, width: int) -> tuple[TokenIds, Ints]:
    origins = np.empty(len(bounds) - 1, np.int64)
    padded = np.full(len(ids) + width * len(origins), PADDING, np.uint32)
    for document in range(len(origins)):
        origins[document] = bounds[document] + width * (document + 1)
        source, target = ids[bounds[document] : bounds[document + 1]], padded[origins[document] :]
        for index in range(len(source)):
            target[index] = source[index]
    return padded, origins


@interpretable_on("token_bounds", np.max)
@kernel
def _every(origins: Ints, token_bounds: Ints, first: int) -> tuple[Ints, Ints]:
    at, bounds = np.empty(token_bounds[-1], np.int64), np.zeros(len(token_bounds), np.int64)
    for document in range(len(origins)):
        count = max(token_bounds[document + 1] - token_bounds[document] - first, 0)
        own, start = at[bounds[document] :], origins[document] + first
        for index in range(count):
            own[index] = start + index
        bounds[document + 1] = bounds[document] + count
    return at[: bounds[-1]], bounds


@interpretable
@kernel
def _gather(ids: TokenIds, at: Ints, width: int) -> tuple[TokenIds, TokenIds]:
    contexts, tokens = np.empty((len(at), width), np.uint32), np.empty(len(at), np.uint32)
    if width == _USUAL_WIDTH:  # as a constant, it unrolls the copy
        _copy_steps(ids, at, _USUAL_WIDTH, contexts, tokens)
    else:
        _copy_steps(ids, at, width, contexts, tokens)
    return contexts, tokens


@portable
def _copy_steps(ids: TokenIds, at: Ints, width: int, contexts: TokenIds, tokens: TokenIds) -> None:
    for row in range(len(at)):
        start = at[row] - width
        for column in range(width):
            contexts[row, column] = ids[np.uint64(start + column)]
        tokens[row] = ids[np.uint64(start + width)]


@interpretable
@kernel
def _table_size(count: int) -> int:
    # Sparse while it fits the cache, since a collision costs a mispredicted branch.
    size = 16
    while size < max(min(8 * count, 1 << 17), count + count // 2):
        size *= 2
    return size


@interpretable
@kernel
def _first_seen(identities: Ints, at: Ints, bounds: Ints) -> tuple[Ints, Ints]:
    longest = 0
    for document in range(len(bounds) - 1):
        longest = max(longest, bounds[document + 1] - bounds[document])
    # Slots hold step numbers. One from an earlier document counts as empty: no clearing.
    table = np.full(_table_size(longest), -1, np.int32)
    kept, kept_bounds, count = np.empty(len(at), np.int64), np.zeros(len(bounds), np.int64), 0
    for document in range(len(bounds) - 1):
        start, end = bounds[document], bounds[document + 1]
        mask = _table_size(end - start) - 1
        for step in range(start, end):
            identity = identities[np.uint64(step)]
            slot = np.uint64(mix(identity) & mask)
            while table[slot] >= start and identities[table[slot]] != identity:
                slot = np.uint64((np.int64(slot) + 1) & mask)
            if table[slot] < start:
                table[slot] = step
                kept[np.uint64(count)] = at[np.uint64(step)]
                count += 1
        kept_bounds[document + 1] = count
    return kept[:count], kept_bounds


@interpretable
@kernel
def _positions(at: Ints, bounds: Ints, origins: Ints) -> Ints:
    positions = at.copy()
    for document in range(len(origins)):
        own, origin = positions[bounds[document] : bounds[document + 1]], origins[document]
        for index in range(len(own)):
            own[index] -= origin
    return positions
