"""SynthID's two formats: a linear congruential hash, read through a table or hashed further."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pivotmark.arrays import Bools, Ints, TokenIds
from pivotmark.jit import kernel, portable
from pivotmark.randomness.source import LayerSource, LayerValues
from pivotmark.randomness.steps import Steps
from pivotmark.randomness.table_states import evenly_used, recent_steps
from pivotmark.units.batch import TokenBatch
from pivotmark.wrapping import Int64, add, times


@portable
def _absorb(state: Int64, value: Int64) -> Int64:
    return add(times(add(state, value), 6364136223846793005), 1)


class _SynthId(LayerSource):
    def __init__(self, keys: Sequence[int], width: int, start: int) -> None:
        super().__init__(list(keys), width)
        self._keys, self._start, self.depth = np.array(keys, np.int64), start, len(keys)

    def seeds(self, contexts: TokenIds) -> Ints:
        return _seeds(self._start, contexts)

    def states(self, seeds: Ints, tokens: TokenIds) -> Ints:
        return _absorb(seeds[:, 0], tokens.astype(np.int64))

    def distinct_layers(self) -> Bools:
        keys = self._keys % self.state_count if self.state_count else self._keys
        return np.isin(np.arange(self.depth), np.unique(keys, return_index=True)[1])


class HashedSynthId(_SynthId):
    def __init__(self, keys: Sequence[int], width: int) -> None:
        digest = hashlib.sha256(np.array(keys, "<i8").tobytes()).digest()
        super().__init__(keys, width, int.from_bytes(digest) % (2**63 - 1))

    def layers(self, states: Ints) -> LayerValues:
        return _hashed_layers(states, self._keys)


class TableSynthId(_SynthId):
    def __init__(self, keys: Sequence[int], width: int, table: Any) -> None:
        super().__init__(keys, width, 1)
        self._table, self.rate = table, float(table.mean())  # no table is exactly fair
        if len(table).bit_count() == 1:
            self.state_count = len(table)

    def layers(self, states: Ints) -> LayerValues:
        return _table_layers(states, self._keys, self._table)

    def steps(self, batch: TokenBatch) -> Steps:
        steps, size = self.new_contexts(batch), len(self._table)
        recent = recent_steps(size)
        if steps.unseen or np.diff(steps.bounds).max(initial=0) <= recent:
            return steps.distinct(self._entries)
        documents = np.split(steps.map(self._entries), steps.bounds[1:-1])
        kept = np.concatenate([evenly_used(entries, size, recent) for entries in documents])
        bounds = np.append(0, kept.cumsum())[steps.bounds]
        return replace(steps, at=steps.at[kept], bounds=bounds)

    def _entries(self, contexts: TokenIds, tokens: TokenIds) -> Ints:
        """A table has only so many entries: steps that agree modulo its size share them."""
        states = self.states(self.seeds(contexts), tokens)
        return states & (self.state_count - 1) if self.state_count else states % len(self._table)


@kernel
def _seeds(start: int, contexts: TokenIds) -> Ints:
    seeds = np.full((len(contexts), 1), start, np.int64)
    for column in range(contexts.shape[1]):
        for row in range(len(contexts)):
            seeds[row, 0] = _absorb(seeds[row, 0], np.int64(contexts[row, column]))
    return seeds


@kernel
def _hashed_layers(states: Ints, keys: Ints) -> LayerValues:
    values = np.empty((len(keys), len(states)), np.uint8)
    for layer in range(len(keys)):
        key, own = keys[layer], values[layer]
        for row in range(len(states)):
            word = _absorb(states[row], key)
            for _ in range(12):
                word = _absorb(word, 1) >> 5
            own[row] = (word >> 30) & 1
    return values


@kernel
def _table_layers(states: Ints, keys: Ints, table: Any) -> LayerValues:
    values, size = np.empty((len(keys), len(states)), np.uint8), len(table)
    for layer in range(len(keys)):
        for row in range(len(states)):
            word = _absorb(states[row], keys[layer])
            entry = word & (size - 1) if size & (size - 1) == 0 else word % size
            values[layer, row] = table[np.uint64(entry)]
    return values
