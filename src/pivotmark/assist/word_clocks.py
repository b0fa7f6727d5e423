"""A document's clocks under a key on words, shared out among the steps that an assistant sees.

A clock is a stem in a context. It runs at every step that could write it, so each is given to one
step only: that which wrote it, or else that at which it was likeliest.
"""

from typing import Any, NamedTuple

import numpy as np

from pivotmark.arrays import Bools, Ints, TokenIds
from pivotmark.assist.features import features, word_features
from pivotmark.assist.opinions import Opinion
from pivotmark.assist.races import NAMELESS, Races, candidates, grouped, regrouped
from pivotmark.jit import interpretable, kernel
from pivotmark.randomness.source import Source
from pivotmark.randomness.steps import pair_identity
from pivotmark.randomness.words import as_rows, context_of
from pivotmark.schemes.words.clocks import NO_STEM
from pivotmark.units.batch import TokenBatch
from pivotmark.units.words.reader import FULL

_UNMARKED = 0.2  # the assumed share of edited steps; it costs an unedited answer 1% of its evidence
_NEGLIGIBLE = -4.0  # the log probability of a rival that is not worth a step of its own


class Runners(NamedTuple):
    """The clock of each candidate of each step."""

    contexts: Ints
    stems: Ints
    names: Ints  # a hash of the two; a collision only leaves a clock unused

    @classmethod
    def of(cls, contexts: Ints, stems: Ints) -> "Runners":
        names = pair_identity(as_rows(contexts.ravel()), stems.ravel().astype(np.uint32))
        return cls(
            contexts, stems, np.where(stems == NO_STEM, NAMELESS, names.reshape(stems.shape))
        )


class _Firsts:
    """The first value that came with each name."""

    def __init__(self, names: Ints, values: Ints) -> None:
        self._names, firsts = np.unique(names, return_index=True)
        self._values = values[firsts]

    def of(self, names: Ints, missing: int) -> Ints:
        at = np.searchsorted(self._names, names).clip(max=len(self._names) - 1)
        return np.where(self._names[at] == names, self._values[at], missing)


class WordClocks:
    def __init__(self, source: Source, ids: TokenIds) -> None:
        steps = source.steps(TokenBatch.of([ids]))
        self._scored = _Firsts(steps.map(pair_identity), steps.positions())
        self.contexts = _possible_contexts(ids.copy(), source.width)
        self._first_met = _Firsts(self.contexts.ravel(), np.arange(2 * len(ids)) // 2)

    def races(self, opinion: Opinion, runners: Runners, start: int, end: int) -> Races:
        """Of the words `start:end`."""
        log_probs, steps = candidates(opinion)[1], np.arange(len(opinion.tokens))
        # A clock that has rung runs no more: its candidates join those that have none.
        never = len(self.contexts) + len(steps)
        rings_at = _Firsts(runners.names[:, 0], steps).of(runners.names, never)
        scored_at = self._scored.of(runners.names, never)
        names = np.where((rings_at < steps[:, None]) | (scored_at < start), NAMELESS, runners.names)

        columns, masses, named = grouped(names, log_probs)
        contexts, stems, names, rings_at, scored_at = (
            np.take_along_axis(each, columns, 1)
            for each in (runners.contexts, runners.stems, names, rings_at, scored_at)
        )
        is_pivot = named[:, 0] & (scored_at[:, 0] < end)
        # Unscored clocks belong to the window in which the text first has their context. So no
        # window's score depends on which others are read.
        first_met = self._first_met.of(contexts, never)
        usable = named & (scored_at == never) & (start <= first_met) & (first_met < end)
        usable[:, 1:] &= (rings_at[:, 1:] == never) & _likeliest_once(names, masses)[:, 1:]
        usable[:, 0] |= is_pivot

        own = regrouped(opinion, np.where(named, stems, NO_STEM), masses)
        extra = word_features(own, opinion.log_probs, names, usable, is_pivot)
        races = Races(
            _next_pivot(scored_at[:, 0], is_pivot),
            np.full(len(steps), _UNMARKED),
            np.column_stack([features(own), extra]),
            stems.clip(min=0).astype(np.uint32),
            masses[:, 1:],
            usable,
            is_pivot,
            as_rows(contexts.ravel()).reshape(*contexts.shape, 2),
        )
        matters = usable[:, 0] | (usable & (masses > _NEGLIGIBLE)).any(axis=1)
        return races[matters & is_pivot.any()]


def _likeliest_once(names: Ints, log_probs: Any) -> Bools:
    order = np.argsort(-log_probs.ravel(), kind="stable")
    chosen = np.zeros(names.size, bool)
    chosen[order[np.unique(names.ravel()[order], return_index=True)[1]]] = True
    return chosen.reshape(names.shape)


def _next_pivot(positions: Ints, is_pivot: Bools) -> Ints:
    """For each step, the position of its own pivot, of the next, or else of the last."""
    steps = np.flatnonzero(is_pivot) if is_pivot.any() else np.zeros(1, np.int64)
    return positions[steps.take(np.searchsorted(steps, np.arange(len(positions))), mode="clip")]


@interpretable
@kernel
def _possible_contexts(ids: TokenIds, width: int) -> Ints:
    """At each place, the context of a short word and that of a long one."""
    contexts = np.empty((len(ids), 2), np.int64)
    for at in range(len(ids)):
        for _ in range(2):
            ids[at] ^= FULL
            contexts[at, 1 if ids[at] & FULL else 0] = context_of(ids, 0, at, width)
    return contexts
