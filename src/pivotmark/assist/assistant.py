"""Evidence weighed by a small model. The p-value holds whatever that model believes."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pivotmark.arrays import Floats, Ints, TokenIds
from pivotmark.assist import race_cells
from pivotmark.assist.features import features
from pivotmark.assist.opinions import Opinion, Reader
from pivotmark.assist.weights import SURPRISALS, Weights
from pivotmark.models import LanguageModel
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

UNMARKED = 0.06  # the assumed share of unmarked steps, so that one edit cannot sink a text
_FEWEST_GUESSED = 0.12  # a sound model's top choice is right for a third of human prose
_MOST_REMEMBERED = 1 << 18  # tokens; a longer batch is read again for each key

Weighed = tuple[Ints, Floats]  # each token's grid point, and its null law on the grid


class Assistant:
    def __init__(self, name: str) -> None:
        self._reader, self._weights = Reader(LanguageModel.load(name)), Weights.load()
        self._name, self._running = name, threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Assistant, (self._name,)

    def assisted(
        self, evidence: Evidence, scheme: Scheme, batch: TokenBatch, prompts: Sequence[str | None]
    ) -> Evidence:
        """`evidence` with its `assisted` score."""
        with self._running:
            unread = opinions = self._reader.opinions(batch, prompts)
            if len(batch.ids) <= _MOST_REMEMBERED:
                opinions = iter(batch.once(self, lambda: list(unread)))
            score = assisted_score(self._weights, opinions, evidence, scheme, batch)
        return replace(evidence, assisted=score)


def assisted_score(
    weights: Weights,
    opinions: Iterable[Opinion],
    evidence: Evidence,
    scheme: Scheme,
    batch: TokenBatch,
) -> Score:
    """Each scored token's log likelihood ratio, with the null law of the documents' totals."""
    values, law = np.zeros(len(evidence.pivots)), UnlikeScores(len(batch))
    racing = scheme if isinstance(scheme, Gumbel) and scheme.races_known else None
    steps = scheme.source.steps(batch)
    # Rivals' numbers would be used twice in a context that is scored twice.
    usable = np.isin(steps.at, scheme.source.new_contexts(batch).at) if racing else None
    for opinion in opinions:
        first, last = evidence.bounds[opinion.document : opinion.document + 2]
        span = (opinion.start, opinion.start + len(opinion.tokens))
        chosen = np.arange(*first + np.searchsorted(evidence.positions[first:last], span))
        chosen = chosen if usable is None else chosen[usable[chosen]]
        positions = evidence.positions[chosen]
        own = positions - opinion.start
        seen = features(opinion)[own]
        if _is_lost(opinion):
            table = np.tile(grid_points(default_ratios(evidence.marked)), (len(own), 1))
            weighed = _weigh_pivots(table, evidence.pivots[chosen])
        elif racing:
            contexts = steps.ids[steps.at[chosen, None] + np.arange(-steps.width, 0)]
            table = _tempered(weights.race_chances(seen) / race_cells.NULL_CHANCES, positions)
            weighed = _weigh_races(racing, table, contexts, opinion, own)
        else:
            chances = weights.surprisal_chances(seen) @ _bin_chances(evidence)
            table = _tempered(chances / ratios.WIDTHS, positions)
            weighed = _weigh_pivots(table, evidence.pivots[chosen])
        values[chosen] = law.add(opinion.document, *weighed)
    return Score(values, law)


def _is_lost(opinion: Opinion) -> bool:
    """Whether the model so seldom guesses the text that it is best ignored."""
    return (opinion.log_probs > opinion.rival_log_probs[:, 0]).mean() < _FEWEST_GUESSED


def _weigh_pivots(table: Ints, pivots: Floats) -> Weighed:
    return table[np.arange(len(table)), ratios.bins_of(pivots)], grid_chances(table, ratios.WIDTHS)


def _tempered(likelihood_ratios: Floats, positions: Ints) -> Ints:
    """As grid points, allowing for unmarked steps: samplers leave an answer's opening free."""
    unmarked = (UNMARKED + 0.5 / (1 + (positions / 5) ** 4))[:, None]
    return grid_points(unmarked + (1 - unmarked) * likelihood_ratios)


def _bin_chances(evidence: Evidence) -> Floats:
    """[surprisals, bins]: the law of the scheme's pivot at each surprisal."""
    laws = [evidence.marked.cdf(ratios.EDGES, np.exp(-surprisal)) for surprisal in SURPRISALS]
    return np.diff(laws).clip(min=0)


def _weigh_races(
    scheme: Gumbel, table: Ints, contexts: TokenIds, opinion: Opinion, own: Ints
) -> Weighed:
    runners = np.column_stack([opinion.tokens, opinion.rivals])[own]

    def found_under(source: UniformSource) -> Ints:
        times = _exponentials(source, contexts, runners)
        cells = race_cells.cells(times[:, 0], times[:, 1:], opinion.rival_log_probs[own])
        return table[np.arange(len(own)), cells]

    found, chances = found_under(scheme.source), grid_chances(table, race_cells.NULL_CHANCES)
    if isinstance(scheme, TwoKeyGumbel):
        return either(found, found_under(scheme.source_b), chances, key_weights(scheme.share_b)[1])
    return found, chances


def _exponentials(source: UniformSource, contexts: TokenIds, tokens: Any) -> Floats:
    """-ln u of each context's row of tokens, made continuous where the format is coarse."""
    seeds = source.seeds(contexts)
    ties = source.tie_breaks((seeds[:, :1] * GOLDEN + tokens).ravel()).reshape(tokens.shape)
    return -np.log((source.mixer.draw(seeds, tokens) + ties) / source.mixer.levels)
