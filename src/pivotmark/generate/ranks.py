"""Drafts that differ, though all are drawn under one mark on words.

The key decides a race, so drafts that ran the same races would be the same. But a race can be run
on after its winner, and every later arrival is a fresh draw from the model. So draft j takes the
j-th arrival. If that was the i-th arrival of its piece, it goes on with rank i among the drafts
that share the piece. Ranks fall as drafts part, and at rank 1 a draft has the full mark.
"""

import copy
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.schemes.scheme import Memory, Step


class Ranked:
    """A copy of a `Memory`, for one draft. With one `seed` and text, all see the same arrivals."""

    def __init__(self, memory: Memory, rank: int, seed: int) -> None:
        self._memory: Memory = copy.copy(memory._memory if isinstance(memory, Ranked) else memory)
        self._rank, self._seed = rank, seed

    def sample(self, step: Step) -> int:
        step = replace(step, rng=np.random.default_rng(self._seed))
        return self._last([self._memory.sample(step) for _ in range(self._rank)])

    def choose(
        self, pieces: Sequence[bytes], probabilities: Floats, rng: np.random.Generator
    ) -> int:
        shared = np.random.default_rng(self._seed)
        draws = range(self._rank)
        return self._last([self._memory.choose(pieces, probabilities, shared) for _ in draws])

    def append(self, piece: bytes) -> None:
        self._memory.append(piece)
        seeds = np.random.SeedSequence([self._seed, zlib.crc32(piece), len(piece) + 1])
        self._seed = int(seeds.generate_state(1, np.uint64)[0])

    def roll_back(self, length: int) -> None:
        self._memory.roll_back(length)

    def _last(self, arrivals: list[int]) -> int:
        self._rank = arrivals.count(arrivals[-1])
        return arrivals[-1]
