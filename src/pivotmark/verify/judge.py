"""From one key's evidence to a result for each row."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.keys.key import Key
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.testing.outcome import Test
from pivotmark.verify.result import Intact, Passage, Result, Share, Verdict
from pivotmark.verify.rows import Rows

if TYPE_CHECKING:
    from pivotmark.stats.locating.proportion import Histogram

FEWEST_SCORED = 16
_LN_10 = math.log(10)


@dataclass(frozen=True, slots=True)
class Judge:
    test: Test
    test_name: str
    alpha: float
    key_count: int
    references: dict[str, "Histogram"] = field(default_factory=dict)  # by key id

    def costs(self, rows: Rows) -> Floats:
        """ln of the factor that each row's p-value pays for the other keys and readings."""
        return np.log([self.key_count / r.weight if r else self.key_count for r in rows.readings])

    def results(self, key: Key, rows: Rows, evidence: Evidence) -> list[Result]:
        """Each p-value has paid for the other keys and for the document's other readings."""
        outcome = self.test(evidence)
        costs = self.costs(rows) + evidence.log_searched
        log10_pvalues = (np.minimum(outcome.log_pvalue + costs, 0) / _LN_10).tolist()
        deciders: Sequence[str | None] = outcome.decided_by or [None] * len(costs)
        log10_level, results, detected = math.log10(self.alpha), [], []
        columns = (log10_pvalues, rows.batch.lengths.tolist(), evidence.counts.tolist(), deciders)
        for row, (log10_p, tokens, scored, part) in enumerate(zip(*columns, strict=True)):
            verdict: Verdict = "not_detected"
            if scored < FEWEST_SCORED:
                verdict = "too_short"
            elif log10_p <= log10_level:
                verdict = "detected"
                detected.append(row)
            results.append(
                Result(
                    *(None, verdict, log10_p, self.test_name, key.name, tokens, scored),
                    *(key.id, self.alpha, part, key.device),
                )
            )
        if detected:
            chosen = np.array(detected)
            for cost in set(costs[chosen].tolist()):
                self._locate(key, rows, evidence, chosen[costs[chosen] == cost], cost, results)
        return results

    def _locate(
        self,
        key: Key,
        rows: Rows,
        evidence: Evidence,
        chosen: Ints,
        cost: float,
        results: list[Result],
    ) -> None:
        from pivotmark.stats.locating.locate import PASSAGE_LEVEL, Span, locate

        locations = locate(
            evidence,
            chosen,
            rows.batch.lengths,
            key.scheme.source.width,
            rows.tokenizer.pieces.breaks(rows.batch.ids),
            log_level=math.log(max(self.alpha, PASSAGE_LEVEL)) - cost,
            reference=self.references.get(key.id),
        )
        for row, location in zip(chosen.tolist(), locations, strict=True):
            result, spans = results[row], location.spans
            if reading := rows.readings[row]:
                places = rows.places(row, reading.given, [span[:2] for span in spans])
                spans = [Span(a, b, span[2]) for (a, b), span in zip(places, spans, strict=True)]
                result.repairs = reading.repairs
            if evidence.payloads and (payload := evidence.payloads[row]):
                result.payload = payload.if_sure(cost - evidence.log_searched)
            result.share, result.intact = Share(*location.share), Intact(*location.intact)
            result.passages = tuple(
                [Passage(a, b, min(log_p + cost, 0) / _LN_10, key.name) for a, b, log_p in spans]
            )
