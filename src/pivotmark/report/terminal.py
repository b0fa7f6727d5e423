"""Results for a person at a terminal. Users' text goes in only as `Text`, never as markup."""

import math
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from pivotmark.documents.document import Document
from pivotmark.report.escaping import printable
from pivotmark.report.wording import (
    REVOKED,
    VERDICT_NAMES,
    counted,
    decimal,
    one_in,
    percent,
    probability,
)
from pivotmark.stats.locating.answers import Intact, Passage, Share
from pivotmark.verify.result import Result

_STYLES = {
    "detected": "bold magenta",
    "not_detected": "bold",
    "too_short": "yellow",
    "error": "red",
}
_HIGHLIGHT = "black on bright_yellow"
_BAR_CELLS = 20
_PASSAGES_ALONE, _PASSAGES_AMONG_MANY = 5, 2
_SHOWN_ALONE, _SHOWN_AMONG_MANY = 600, 160  # characters of a passage
_WIDEST = 100

_NOT_HUMAN = (
    '"Not detected" is not "human": the text may come from another model or key, '
    "or be too short or too heavily edited for the mark to show."
)
_NOT_AUTHORSHIP = (
    "A mark shows that a model with this key wrote these words, not who used it or why."
)


def show(checked: Iterable[tuple[Document, Result]], alpha: float) -> Counter[str]:
    """Print one document in full, or many in brief with a summary. Returns the verdicts' counts."""
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    console = Console(highlight=False, markup=False, emoji=False)
    console.width = min(console.width, _WIDEST)
    rest = iter(checked)
    first = list(islice(rest, 2))
    alone = len(first) == 1
    verdicts: Counter[str] = Counter()
    for document, result in chain(first, rest):
        verdicts[result.verdict] += 1
        console.print(_headline(result, alone), soft_wrap=True)
        if result.detected or (alone and result.verdict != "error"):
            _show_details(console, document, result, alpha, alone)
    if not alone:
        console.print(_summary(verdicts, alpha))
    if verdicts["detected"]:
        console.print(_NOT_AUTHORSHIP, style="dim")
    if verdicts["not_detected"] or verdicts["too_short"]:
        console.print(_NOT_HUMAN)
    return verdicts


def _headline(result: Result, alone: bool) -> Text:
    notes = [result.error or ""] if result.verdict == "error" else []
    if not alone and result.verdict == "not_detected":
        notes += [f"p = {probability(result.log10_pvalue or 0.0)}", *_findings(result)]
        notes += [f"not read: {part}" for part in result.unread[:2]]
    return Text.assemble(
        printable(f"{result.id}: "),
        (VERDICT_NAMES[result.verdict], _STYLES[result.verdict]),
        printable(f" ({'; '.join(notes)})") if notes else "",
    )


def _show_details(
    console: Console, document: Document, result: Result, alpha: float, alone: bool
) -> None:
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="dim", no_wrap=True)
    facts.add_column(overflow="fold")
    for label, value in _facts(result, alpha):
        facts.add_row(label, Text(printable(value)))
    console.print(Padding(facts, (0, 2), expand=False))

    room = _PASSAGES_ALONE if alone else _PASSAGES_AMONG_MANY
    strongest = sorted(result.passages, key=lambda passage: passage.log10_pvalue)[:room]
    text = document.text
    for passage in sorted(strongest, key=lambda passage: passage.start):
        place = Text(printable(_place(passage, result, text is not None)), "bold")
        console.print(Padding(place, (alone, 2, 0, 2), expand=False))
        if text is not None:
            excerpt = _excerpt(text, passage, _SHOWN_ALONE if alone else _SHOWN_AMONG_MANY)
            console.print(Padding(excerpt, (0, 4), expand=False))
    if weaker := len(result.passages) - len(strongest):
        console.print(f"  and {counted(weaker, 'weaker passage')}; --report or --json lists all")
    console.print()


def _facts(result: Result, alpha: float) -> Iterator[tuple[str, str]]:
    if result.verdict != "too_short" and result.log10_pvalue is not None:
        yield "p-value", _strength(result.log10_pvalue, result.detected, alpha)
    if result.detected and result.share:
        yield "Marked", _share(result.share)
    if result.detected and result.intact:
        yield "Intact", _intact(result.intact)
    if result.key:
        yield "Key", f"{result.key} ({result.key_status})" if result.key_status else result.key
    if result.detected and result.key_status == "revoked":
        yield "Caution", REVOKED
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
    if found := _findings(result):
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


def _intact(intact: Intact) -> str:
    if intact.estimate is None or intact.high is None:
        return f"at least {int(100 * intact.low)}% of the passages (a lower bound: it may be all)"
    interval = f"{percent(intact.low)} to {percent(intact.high)}"
    return f"{percent(intact.estimate)} of the passages (95% interval: {interval})"


def _findings(result: Result) -> list[str]:
    found = result.findings or {}
    return [counted(count, f"{kind.replace('_', '-')} character") for kind, count in found.items()]


def _place(passage: Passage, result: Result, of_text: bool) -> str:
    parts = [f"{'Characters' if of_text else 'Tokens'} {passage.start:,} to {passage.end:,}"]
    if passage.page is not None:
        parts.append(f"page {passage.page}")
    if passage.key != result.key:
        parts.append(f"key {passage.key}")
    return ", ".join([*parts, f"p = {probability(passage.log10_pvalue)}"])


def _excerpt(text: str, passage: Passage, room: int) -> Text:
    """The passage's two ends in their surroundings. Brackets show it where there is no colour."""
    start, end, margin = passage.start, passage.end, room // 6
    if end - start > room:
        inside = f"{text[start : start + room // 2]} […] {text[end - room // 2 : end]}"
    else:
        inside = text[start:end]
    before = "…" * (start > margin) + text[max(start - margin, 0) : start]
    after = text[end : end + margin] + "…" * (end + margin < len(text))
    return Text.assemble(
        (_one_line(before), "dim"),
        (f"»{_one_line(inside)}«", _HIGHLIGHT),
        (_one_line(after), "dim"),
    )


def _one_line(text: str) -> str:
    return printable(re.sub(r"\s+", " ", text))


def _summary(verdicts: Counter[str], alpha: float) -> Text:
    words = {
        "detected": "detected",
        "not_detected": "not detected",
        "too_short": "too short",
        "error": "could not be checked",
    }
    counts = ", ".join(f"{verdicts[name]:,} {words[name]}" for name in words if verdicts[name])
    summary = Text(f"\n{counted(verdicts.total(), 'document')}: {counts}.", "bold")
    if tested := verdicts["detected"] + verdicts["not_detected"]:
        summary.append(
            f"\nFalse alarms to expect among {tested:,} unmarked: at most "
            f"{decimal(tested * alpha)} on average.",
            "not bold",
        )
    return summary
