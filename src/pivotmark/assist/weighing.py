"""From races and a key to a score whose null law is known, whatever the model believed."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pivotmark.arrays import Bools, Floats, Ints, TokenIds
from pivotmark.assist import race_cells
from pivotmark.assist.races import Races
from pivotmark.assist.weights import SURPRISALS, Weights
from pivotmark.randomness.source import UniformSource
from pivotmark.schemes.gumbel import Gumbel, TwoKeyGumbel
from pivotmark.schemes.scheme import Scheme
from pivotmark.stats import ratios
from pivotmark.stats.evidence import Evidence, Score
from pivotmark.stats.laws.unlike_scores import UnlikeScores, either, grid_chances, grid_points
from pivotmark.stats.marked import key_weights
from pivotmark.stats.testing.auto import default_ratios
from pivotmark.units.batch import TokenBatch
from pivotmark.wrapping import GOLDEN

Weighed = tuple[Ints, Floats]  # each step's grid point, and its null law on the grid


class Window(NamedTuple):
    """The units `start:end` of a document."""

    document: int
    start: int
    end: int


def assisted_score(
    weights: Weights,
    read: Iterable[tuple[Window, Races | None]],
    evidence: Evidence,
    scheme: Scheme,
    batch: TokenBatch,
) -> Score:
    """Each pivot's log likelihood ratio, with the null law of the totals of what was read whole.

    A window has no races where the model is lost. It is then weighed as without a model.
    """
    plain, law = default_ratios(evidence.marked), UnlikeScores()
    values = np.log(plain)[ratios.bins_of(evidence.pivots)]
    unread, weigher = np.ones(len(values), bool), _Weigher(weights, evidence, scheme, batch)
    for window, races in read:
        first, last = evidence.bounds[window.document : window.document + 2]
        own = np.arange(*first + np.searchsorted(evidence.positions[first:last], window[1:]))
        values[own], unread[own] = 0, False
        own = own[weigher.usable[own]]
        if races is not None:
            races = races[np.isin(races.positions, evidence.positions[own])]
            pivots = own[np.searchsorted(evidence.positions[own], races.positions)]
            own = np.setdiff1d(own, pivots[races.is_pivot])
            np.add.at(values, *weigher.scores(races, pivots, law, window.document))
        table = np.tile(grid_points(plain), (len(own), 1))
        values[own] += law.add(window.document, *_weigh_pivots(table, evidence.pivots[own]))
    for document in np.unique(np.searchsorted(evidence.bounds, unread.nonzero()[0], "right") - 1):
        law.withdraw(document)
    return Score(values, law, unread)


class _Weigher:
    def __init__(
        self, weights: Weights, evidence: Evidence, scheme: Scheme, batch: TokenBatch
    ) -> None:
        self._weights, self._evidence, self._steps = weights, evidence, scheme.source.steps(batch)
        self._racing = scheme if isinstance(scheme, Gumbel) and scheme.races_known else None
        self.usable: Bools = np.ones(len(evidence.pivots), bool)
        if self._racing and self._steps.contexts is None:
            # Rival tokens' numbers would be used twice in a context that is scored twice.
            self.usable = np.isin(self._steps.at, scheme.source.new_contexts(batch).at)

    def scores(
        self, races: Races, pivots: Ints, law: UnlikeScores, document: int
    ) -> tuple[Ints, Floats]:
        """The pivots that steps count for, and those steps' scores."""
        if self._racing:
            return pivots, law.add(document, *self._weigh_races(self._racing, races, pivots))
        races, pivots = races[races.is_pivot], pivots[races.is_pivot]
        chances = self._weights.surprisal_chances(races.features) @ _bin_chances(self._evidence)
        table = _tempered(chances / ratios.WIDTHS, races.unmarked)
        return pivots, law.add(document, *_weigh_pivots(table, self._evidence.pivots[pivots]))

    def _weigh_races(self, scheme: Gumbel, races: Races, pivots: Ints) -> Weighed:
        contexts, steps = races.contexts, self._steps
        if contexts is None:
            before = steps.ids[steps.at[pivots, None] + np.arange(-steps.width, 0)]
            contexts = before[:, None].repeat(races.runners.shape[1], axis=1)
        marked = self._weights.race_chances(races.features)
        table = _tempered(race_cells.ratios(marked, races.usable), races.unmarked)
        weights = race_cells.rival_weights(races.rival_log_probs, races.usable[:, 1:])

        def found_under(source: UniformSource) -> Ints:
            times = exponentials(source, contexts, races.runners)
            return table[
                np.arange(len(table)), race_cells.cells(times[:, 0], times[:, 1:], weights)
            ]

        found, chances = found_under(scheme.source), grid_chances(table, race_cells.NULL_CHANCES)
        if isinstance(scheme, TwoKeyGumbel):
            weight_b = key_weights(scheme.share_b)[1]
            return either(found, found_under(scheme.source_b), chances, weight_b)
        return found, chances


def exponentials(source: UniformSource, contexts: TokenIds, runners: TokenIds) -> Floats:
    """-ln u of each runner in its context, made continuous where the format is coarse."""
    contexts, tokens = contexts.reshape(runners.size, contexts.shape[2]), runners.ravel()
    ties = source.tie_breaks(source.seeds(contexts)[:, 0] * GOLDEN + tokens)
    uniforms = (source.bits(contexts, tokens) + ties) / source.mixer.levels
    return -np.log(uniforms).reshape(runners.shape)


def _weigh_pivots(table: Ints, pivots: Floats) -> Weighed:
    return table[np.arange(len(table)), ratios.bins_of(pivots)], grid_chances(table, ratios.WIDTHS)


def _tempered(likelihood_ratios: Floats, unmarked: Floats) -> Ints:
    """As grid points, allowing for unmarked steps."""
    return grid_points(unmarked[:, None] + (1 - unmarked[:, None]) * likelihood_ratios)


def _bin_chances(evidence: Evidence) -> Floats:
    """[surprisals, bins]: the law of the scheme's pivot at each surprisal."""
    laws = [evidence.marked.cdf(ratios.EDGES, np.exp(-surprisal)) for surprisal in SURPRISALS]
    return np.diff(laws).clip(min=0)
