"""From a batch's trials to its results, each of which is built once."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from operator import itemgetter
from typing import Any

from pivotmark.documents.document import Document
from pivotmark.keys.key import Key
from pivotmark.verify.extent import measure, unproven_by_all
from pivotmark.verify.judge import Judge, Trial
from pivotmark.verify.overlap.cut import Cut
from pivotmark.verify.prepared import Prepared
from pivotmark.verify.result import Result, Verdict

_STRENGTH = itemgetter(0, 1)  # of a trial: long enough first, then by p-value


class Decision:
    """Hears every reading of every document under every key, and keeps the trials that count."""

    def __init__(self, judge: Judge, prepared: Prepared, test: str) -> None:
        self._judge, self._prepared = judge, prepared
        self._settings = {"test": test, "alpha": judge.alpha}
        self._log10_level = math.log10(judge.alpha)
        self._common: dict[tuple[Key, Verdict], dict[str, Any]] = {}  # fields that results share
        self._shown: dict[int, Trial] = {}  # by document
        self._detected: dict[int, dict[str, Trial]] = {}  # each key's best reading and layer

    def hear(self, owners: list[int], trials: list[Trial]) -> None:
        """`owners` are the trials' documents. A text as given comes before its other readings."""
        for owner, trial in zip(owners, trials, strict=True):
            shown = self._shown.setdefault(owner, trial)
            if shown is not trial and _STRENGTH(trial) < _STRENGTH(shown):
                # Without a detection no reading stood out, so the first keeps its place.
                first = shown._replace(log10_pvalue=trial.log10_pvalue, decided_by=trial.decided_by)
                self._shown[owner] = trial if shown.too_short else first
            if trial.log10_pvalue <= self._log10_level and not trial.too_short:
                by_key, key = self._detected.setdefault(owner, {}), trial.scored.key.name
                if key not in by_key or trial.log10_pvalue < by_key[key].log10_pvalue:
                    by_key[key] = trial

    def results(self, cuts: Mapping[int, Cut], *, keep_trials: bool) -> Iterator[Result]:
        marks, errors, findings = self._marks(), self._prepared.errors, self._prepared.findings
        for index, document in enumerate(self._prepared.documents):
            if index in marks:
                trial, located = marks[index]
                fields = self._tested(trial, "detected") | located
                cut = cuts.get(index)
                measure(fields, *((cut.given, cut.spans) if cut else (document.text, ())))
                if document.page_starts and document.text is not None:
                    fields["passages"] = tuple(
                        passage._replace(page=bisect_right(document.page_starts, passage.start))
                        for passage in located["passages"]
                    )
            elif index in errors or (document.unread and unread_error(document)):
                trial, error = None, errors.get(index) or unread_error(document)
                fields = {"verdict": "error", "error": error}
            else:
                trial = self._shown[index]
                fields = self._tested(trial, "too_short" if trial.too_short else "not_detected")
            fields["id"] = document.id
            if keep_trials:
                fields["trial"] = trial
            if index in cuts:
                fields["excluded"] = cuts[index].spans
            if index in findings:
                fields["findings"] = findings[index]
            if document.unread:
                fields["unread"] = tuple(part.what for part in document.unread)
            yield Result.of(fields)

    def _tested(self, trial: Trial, verdict: Verdict) -> dict[str, Any]:
        key = trial.scored.key
        if (key, verdict) not in self._common:
            named = key_fields(key)
            if verdict != "detected" and self._judge.key_count > 1:  # no key stood out
                named = {"unit": named["unit"]}
            if verdict != "detected":
                named.pop("layer", None)
            self._common[key, verdict] = self._settings | named | {"verdict": verdict}
        fields = self._common[key, verdict].copy()
        fields["log10_pvalue"], fields["decided_by"] = trial.log10_pvalue, trial.decided_by
        fields["tokens"], fields["scored_tokens"] = trial.tokens, trial.scored_tokens
        return fields

    def _marks(self) -> dict[int, tuple[Trial, dict[str, Any]]]:
        """By detected document: its strongest trial, and where all its keys' marks are."""
        ranked = {
            owner: sorted(by_key.values(), key=_STRENGTH)
            for owner, by_key in sorted(self._detected.items())
        }
        located = iter(self._judge.located([trial for own in ranked.values() for trial in own]))
        marks = {}
        for owner, trials in ranked.items():
            own = [next(located) for _ in trials]
            if len(trials) > 1:
                from pivotmark.verify.claims import Claim, settled

                pairs = zip(trials, own, strict=True)
                claims = [Claim.of(t, found["passages"], found["share"]) for t, found in pairs]
                passages, share = settled(claims, self._log10_level)
                unproven = unproven_by_all(passages, own)
                own[0] |= {"passages": passages, "share": share, "unproven": unproven}
            marks[owner] = trials[0], own[0]
        return marks


def key_fields(key: Key) -> dict[str, Any]:
    """What a result says of the key that it names."""
    return {
        "key": key.name,
        "key_id": key.id,
        "key_status": None if key.status == "active" else key.status,
        "layer": key.layer,
        "device": key.device,
        "unit": None if key.unit.name == "token" else key.unit.name,
    }


def unread_error(document: Document) -> str | None:
    """Why a document without a mark cannot be cleared."""
    if not document.unread:
        return None
    parts = [part.what for part in document.unread if part.could_hold_the_text]
    if not parts:
        return None
    listed = "; ".join(parts[:3]) + (f"; and {len(parts) - 3} more" if len(parts) > 3 else "")
    return f"no mark was found in what could be read, but the text may be in: {listed}"
