"""From one key's evidence to a p-value for each row, and to the passages of those detected."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.keys.key import Key
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.locating.answers import Passage
from pivotmark.stats.testing.outcome import Test
from pivotmark.verify.extent import sentences_among
from pivotmark.verify.rows import Rows

if TYPE_CHECKING:
    from pivotmark.stats.locating.proportion import Histogram

_LN_10 = math.log(10)
# Each layer's part of the level. Where the words survive, their evidence has more to spare.
_LAYER_WEIGHTS = {None: 1.0, "words": 0.2, "meaning": 0.8}
_SEALS_WEIGHT = 0.05  # taken from those; few texts are rewritten, and a rewriter can try harder


@dataclass(frozen=True, slots=True, eq=False)
class Scored:
    """A batch of rows under one key."""

    key: Key
    rows: Rows
    evidence: Evidence
    costs: Floats  # ln of the factor by which each p-value allows for other keys, layers, readings


class Trial(NamedTuple):
    """One reading of one document under one key."""

    too_short: bool
    log10_pvalue: float
    decided_by: str | None
    tokens: int
    scored_tokens: int
    row: int
    scored: Scored

    def along(self) -> tuple[Ints, Floats]:
        """Each scored unit's place in the document, and its log likelihood ratio."""
        from pivotmark.stats.locating.locate import along

        evidence = self.scored.evidence
        positions = evidence.positions[slice(*evidence.bounds[self.row : self.row + 2])]
        return self.scored.rows.offsets(self.row, positions), along(evidence, self.row)

    def __repr__(self) -> str:
        return f"Trial({self.scored.key!r}, log10_pvalue={self.log10_pvalue})"


@dataclass(frozen=True, slots=True)
class Judge:
    test: Test
    alpha: float
    key_count: int
    reads_seals: bool = False
    references: dict[Key, "Histogram"] = field(default_factory=dict)

    def costs(self, rows: Rows) -> Floats:
        return np.log([self.key_count / r.weight if r else self.key_count for r in rows.readings])

    def costs_under(self, key: Key, rows: Rows) -> Floats:
        if key.layer == "seals":
            return self.costs(rows) - math.log(_SEALS_WEIGHT)
        rest = 1 - _SEALS_WEIGHT if self.reads_seals and key.seals else 1
        return self.costs(rows) - math.log(rest * _LAYER_WEIGHTS[key.layer])

    def trials(self, key: Key, rows: Rows, evidence: Evidence) -> list[Trial]:
        outcomes, counts = self.test(evidence), evidence.counts
        scored = Scored(key, rows, evidence, self.costs_under(key, rows))
        log_pvalues = np.minimum(outcomes.log_pvalue + scored.costs + evidence.log_searched, 0)
        deciders: Sequence[str | None] = outcomes.decided_by or [None] * len(counts)
        columns = zip(
            (counts < evidence.scale.fewest_scored).tolist(),
            (log_pvalues / _LN_10).tolist(),
            deciders,
            rows.batch.lengths.tolist(),
            counts.tolist(),
            range(len(counts)),
            [scored] * len(counts),
            strict=True,
        )
        return [tuple.__new__(Trial, row) for row in columns]  # `_make`, without its checks

    def located(self, trials: list[Trial]) -> list[dict[str, Any]]:
        """For each detected trial, the fields of its result that say where the mark is."""
        alike: dict[tuple[Scored, float], list[int]] = {}
        for index, trial in enumerate(trials):
            alike.setdefault((trial.scored, trial.scored.costs.item(trial.row)), []).append(index)
        found: dict[int, dict[str, Any]] = {}
        for (scored, cost), indices in alike.items():
            chosen = [trials[index].row for index in indices]
            found |= zip(indices, self._locate(scored, chosen, cost), strict=True)
        return [found[index] for index in range(len(trials))]

    def _locate(self, scored: Scored, chosen: list[int], cost: float) -> list[dict[str, Any]]:
        from pivotmark.stats.locating.locate import PASSAGE_LEVEL, locate
        from pivotmark.verify.forgery import signs_of_forgery

        key, rows, evidence = scored.key, scored.rows, scored.evidence
        log10_cost, found = (cost + evidence.log_searched) / _LN_10, []
        locations = locate(
            evidence,
            np.array(chosen),
            rows.batch.lengths,
            key.scheme.width,
            rows.breaks(chosen),
            log_level=math.log(max(self.alpha, PASSAGE_LEVEL)) - log10_cost * _LN_10,
            reference=self.references.get(key),
        )
        stretches = [[passage[:2] for passage in at.passages] + at.unproven for at in locations]
        placed = zip(chosen, locations, rows.places(chosen, stretches), strict=True)
        for row, (passages, share, intact, _), places in placed:
            fields: dict[str, Any] = {"share": share, "intact": intact}
            if key.layer in ("meaning", "seals"):  # their pivots are too weak to count one by one
                del fields["intact"]
            # A seal rests on the words of several sentences, so it says nothing of any one.
            gaps = [] if key.layer == "seals" else places[len(passages) :]
            fields["unproven"] = sentences_among(gaps)
            if reading := rows.readings[row]:
                fields["repairs"] = reading.repairs
            if evidence.payloads and (payload := evidence.payloads[row]):
                fields["payload"] = payload.if_sure(cost)
            fields["passages"] = tuple(
                [
                    Passage(*place, min(passage.log10_pvalue + log10_cost, 0), key.name)
                    for place, passage in zip(places, passages, strict=False)
                ]
            )
            found.append(fields)
        extents = [(each.passages[0].start, each.passages[-1].end) for each in locations]
        for index, sign in signs_of_forgery(key, rows.batch, evidence, chosen, extents).items():
            found[index]["forgery"] = sign
        return found
