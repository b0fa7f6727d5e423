"""Many documents' token ids in one array."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

from pivotmark.arrays import Ints, TokenIds

Value = TypeVar("Value")


class TokenBatch:
    """Document d is `ids[bounds[d]:bounds[d + 1]]`."""

    def __init__(self, ids: TokenIds, bounds: Ints) -> None:
        self.ids, self.bounds = ids, bounds
        self._done: dict[Hashable, Any] = {}

    @classmethod
    def of(cls, documents: Sequence[Any]) -> "TokenBatch":
        """From one valid sequence of ids per document."""
        rows = [np.asarray(row, dtype=np.uint32) for row in documents]
        ids = rows[0] if len(rows) == 1 else np.concatenate(rows or [np.empty(0, np.uint32)])
        return cls.with_lengths(ids, [len(row) for row in rows])

    @classmethod
    def with_lengths(cls, ids: TokenIds, lengths: Any) -> "TokenBatch":
        bounds = np.zeros(len(lengths) + 1, np.int64)
        bounds[1:] = lengths
        return cls(ids if ids.flags.carray else ids.copy(), np.add.accumulate(bounds))

    @property
    def lengths(self) -> Ints:
        return self.bounds[1:] - self.bounds[:-1]

    def taken(self, documents: Sequence[int]) -> "TokenBatch":
        return TokenBatch.of([self[document] for document in documents])

    def once(self, name: Hashable, work: Callable[[], Value]) -> Value:
        """The result of work that no key enters, and that all keys can therefore share."""
        if name not in self._done:
            self._done[name] = work()
        return self._done[name]

    def forget(self) -> None:
        """Free the results of `once`."""
        self._done.clear()

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, document: int) -> TokenIds:
        return self.ids[self.bounds[document] : self.bounds[document + 1]]
