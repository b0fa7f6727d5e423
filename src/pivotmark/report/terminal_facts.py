"""The labelled lines that the terminal gives on one document."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pivotmark.report import wording
from pivotmark.report.wording import LAYERS, one_in, percent, probability
from pivotmark.stats.locating.answers import Intact, Share
from pivotmark.verify.result import Result

if TYPE_CHECKING:
    from pivotmark.verify.verifier import Verifier

_BAR_CELLS = 20


def facts_of(result: Result, verifier: "Verifier") -> Iterator[tuple[str, str]]:
    if result.verdict != "too_short" and result.log10_pvalue is not None:
        yield "p-value", _strength(result.log10_pvalue, result.detected, verifier.alpha)
    if missed := wording.chance_of_a_miss(result, verifier):
        yield "Misses", f"{missed} {wording.what_would_help(result, verifier)}"
    if needed := wording.how_much_is_needed(result, verifier):
        yield "Needed", needed
    if own := wording.own_text(result):
        yield "Shared", f"{own} See shared text {result.group}."
    if excluded := wording.excluded(result):
        yield "Excluded", excluded
    if result.detected and result.share:
        yield "Marked", _share(result.share)
    if result.detected and result.intact and (intact := _intact(result.intact)):
        yield "Intact", intact
    if result.key:
        yield "Key", f"{result.key} ({result.key_status})" if result.key_status else result.key
    if result.detected and result.layer:
        yield "Found by", LAYERS[result.layer]
    if result.detected:
        for caution in wording.cautions(result.layer, result.key_status, result.forgery):
            yield "Caution", caution
    if result.detected and result.payload:
        doubt = probability(result.payload.log10_error)
        yield "Payload", f"{result.payload.value} (chance that it is misread: at most {doubt})"
    yield (
        f"{(result.unit or 'token').title()}s",
        f"{result.tokens:,}, of which {result.scored_tokens:,} scored",
    )
    if result.detected and result.repairs:
        yield "Repaired", ", ".join(result.repairs)
    if result.unread:
        yield "Not read", "; ".join(result.unread)
    if found := wording.findings(result):
        yield "Found", f"{' and '.join(found)}; these can hide a mark, or come from copying"


def _strength(log10_pvalue: float, detected: bool, alpha: float) -> str:
    if not detected:
        return f"{probability(log10_pvalue)}; a detection needs {probability(math.log10(alpha))}"
    return (
        f"{probability(log10_pvalue)}: at most {one_in(log10_pvalue)} unmarked texts look so marked"
    )


def _share(share: Share) -> str:
    filled = math.ceil(share.estimate * _BAR_CELLS - 0.5) or int(share.estimate > 0)
    bar = "█" * filled + "░" * (_BAR_CELLS - filled)
    interval = f"{percent(share.low)} to {percent(share.high)}"
    return f"{bar} {percent(share.estimate)} of the text (95% interval: {interval})"


def _intact(intact: Intact) -> str | None:
    if intact.estimate is None or intact.high is None:
        least = int(100 * intact.low)
        return (
            f"at least {least}% of the passages (a lower bound: it may be all)" if least else None
        )
    interval = f"{percent(intact.low)} to {percent(intact.high)}"
    return f"{percent(intact.estimate)} of the passages (95% interval: {interval})"
