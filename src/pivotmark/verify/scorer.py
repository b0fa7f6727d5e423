"""A batch under all of a verifier's keys: from rows to evidence to trials."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import TYPE_CHECKING

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.documents.document import Document
from pivotmark.errors import PivotmarkError
from pivotmark.keys.key import Key
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.testing.registry import parse, resolve
from pivotmark.verify.decide import Decision
from pivotmark.verify.judge import Judge
from pivotmark.verify.overlap.cut import Cut
from pivotmark.verify.prepared import Prepared
from pivotmark.verify.rows import Rows
from pivotmark.verify.shortlist import Screen, notable, shortlist

if TYPE_CHECKING:
    from pivotmark.assist.assistant import Assistant

_FEW_KEYS = 3  # of one unit; more are screened together before any is judged


class Scorer:
    def __init__(self, keys: list[Key], test: str, alpha: float) -> None:
        self._keys, self._test = keys, test
        self._judge = Judge(resolve(test), alpha, len(keys), reads_seals=parse(test)[0] == "auto")
        self.keys_by_unit = by_unit(layer for key in keys for layer in key.layers)
        self.assistant: Assistant | None = None

    def decision(self, prepared: Prepared, cuts: Mapping[int, Cut]) -> Decision:
        decision, documents = Decision(self._judge, prepared, self._test), prepared.documents
        for keys in self.keys_by_unit:
            for every_row in prepared.rows(keys[0].unit):
                every_row.cuts = cuts
                for key, rows in self._worth_judging(keys, every_row, documents):
                    evidence = self.evidence(key, rows, documents)
                    decision.hear(rows.owners, self._judge.trials(key, rows, evidence))
                every_row.batch.forget()  # trials keep their rows
        return decision

    def evidence(
        self, key: Key, rows: Rows, documents: Sequence[Document], *, whole: bool = False
    ) -> Evidence:
        """An assistant reads only what is in doubt, unless the `whole` is wanted."""
        evidence = key.scheme.evidence(rows.batch)
        if evidence.scale is not rows.unit.scale:
            evidence = replace(evidence, scale=rows.unit.scale)
        if self.assistant is None or key.layer in ("meaning", "seals"):
            return evidence
        pairs = zip(rows.readings, rows.owners, strict=True)
        texts = [(reading.text if reading else None, documents[d].prompt) for reading, d in pairs]
        whole |= parse(self._test)[0] == "assisted"
        log_alpha = math.log(self._judge.alpha)
        log_levels = None if whole else log_alpha - self._judge.costs_under(key, rows)
        return self.assistant.assisted(evidence, key, rows.batch, texts, log_levels)

    def load_assistant(
        self, model: str | None, upstream: str | None, to_send: Callable[[str], str]
    ) -> str | None:
        """Returns the model's name, which a server may supply."""
        from pivotmark.assist.assistant import Assistant

        if parse(self._test)[0] == "assisted" and any(len(key.layers) > 1 for key in self._keys):
            raise PivotmarkError("the assisted test cannot judge a mark on meaning; use auto")
        keys = [key for key, *_ in self.keys_by_unit if key.layer != "meaning"]
        if not upstream:
            self.assistant = Assistant(model, keys)
            return model
        from pivotmark.assist.served.reader import ServedReader

        reader = ServedReader(upstream, model, to_send)
        self.assistant = Assistant(None, keys, reader)
        return reader.model

    def learn_reference(self, pivots_under: Callable[[Key], Floats]) -> None:
        """Keep a sample's law under each key that marked it."""
        from pivotmark.stats.locating.proportion import Histogram

        for key in (each.layers[0] for each in self._keys):
            try:
                pivots = pivots_under(key)
            except PivotmarkError as error:
                raise PivotmarkError(f"cannot use the reference: {error}") from None
            # Texts under one key share pivots, which must not count twice here.
            sample = Evidence.of_pivots(np.unique(pivots), key.scheme.marked)
            if resolve("ars")(sample).log_pvalue[0] <= math.log(1e-4 / len(self._keys)):
                self._judge.references[key] = Histogram(pivots, key.scheme.marked)
        if not self._judge.references:
            raise PivotmarkError("the reference shows no mark: give the model's own marked text")

    def _worth_judging(
        self, keys: list[Key], rows: Rows, documents: Sequence[Document]
    ) -> Iterator[tuple[Key, Rows]]:
        def screened(screen: Screen, keys: list[Key]) -> Iterator[tuple[Key, Rows]]:
            evidence = ((key, self.evidence(key, rows, documents)) for key in keys)
            chosen = screen(self._judge, rows, evidence)
            return ((key, rows.only(chosen[key])) for key in keys if key in chosen)

        yield from screened(shortlist, keys) if len(keys) > _FEW_KEYS else zip(keys, repeat(rows))
        if self._judge.reads_seals and rows.unit.name == "word":
            yield from screened(notable, [key.seals for key in keys if key.seals])


def by_unit(keys: Iterable[Key]) -> list[list[Key]]:
    grouped: dict[object, list[Key]] = {}
    for key in keys:
        grouped.setdefault(key.unit, []).append(key)
    return list(grouped.values())
