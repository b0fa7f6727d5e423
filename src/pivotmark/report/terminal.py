"""Results for a person at a terminal. Users' text goes in only as `Text`, never as markup."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from pivotmark.documents.document import Document
from pivotmark.report import wording
from pivotmark.report.escaping import printable
from pivotmark.report.excerpts import excerpt_of, one_line
from pivotmark.report.terminal_facts import facts_of
from pivotmark.report.wording import (
    counted,
    decimal,
    probability,
)
from pivotmark.stats.locating.answers import Passage, Span
from pivotmark.verify.extent import within
from pivotmark.verify.groups import Group, Groups
from pivotmark.verify.result import Result

if TYPE_CHECKING:
    from pivotmark.verify.verifier import Verifier

_STYLES = {
    "detected": "bold magenta",
    "not_detected": "bold",
    "too_short": "yellow",
    "error": "red",
}
_PASSAGES_ALONE, _PASSAGES_AMONG_MANY = 5, 2
_SHOWN_ALONE, _SHOWN_AMONG_MANY = 600, 160  # characters of a passage
_WIDEST, _SHOWN_UNPROVEN = 100, 90

_NOT_HUMAN = (
    '"Not detected" is not "human": the text may come from another model or key, '
    "or be too short or too heavily edited for the mark to show."
)


def show(checked: Iterable[tuple[Document, Result]], verifier: "Verifier") -> Counter[str]:
    """Print one document in full, or many in brief with a summary. Returns the verdicts' counts."""
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    console = Console(highlight=False, markup=False, emoji=False)
    console.width = min(console.width, _WIDEST)
    rest = iter(checked)
    first = list(islice(rest, 2))
    alone = len(first) == 1
    verdicts: Counter[str] = Counter()
    groups, flagged, unproven = Groups(), 0, False
    for document, result in chain(first, rest):
        groups.add(document.text, result)
        flagged += result.flagged
        unproven |= result.flagged and bool(result.unproven) and document.text is not None
        verdicts[result.verdict] += 1
        console.print(_headline(result, alone), soft_wrap=True)
        if result.flagged or (alone and result.verdict != "error"):
            _show_details(console, document, result, verifier, alone)
    for group in groups:
        _show_group(console, group)
    if not alone:
        console.print(_summary(verdicts, flagged, len(groups), verifier.alpha))
    if unproven:
        console.print(
            f"Only what stands between » and « has evidence. {wording.UNPROVEN}", style="dim"
        )
    if verdicts["detected"]:
        console.print(wording.NOT_AUTHORSHIP, style="dim")
    if verdicts["not_detected"] or verdicts["too_short"]:
        console.print(_NOT_HUMAN)
    return verdicts


def _headline(result: Result, alone: bool) -> Text:
    notes = [result.error or ""] if result.verdict == "error" else []
    if not alone and result.verdict == "not_detected":
        notes += [f"p = {probability(result.log10_pvalue or 0.0)}", *wording.findings(result)]
        notes += [f"not read: {part}" for part in result.unread[:2]]
    if not alone and result.excluded and not result.detected:
        notes.append("supplied text left out")
    style = _STYLES[result.verdict]
    if result.own and not result.flagged:
        style, own = "bold", wording.VERDICT_NAMES[result.own.verdict].lower()
        if result.own.verdict == "not_detected":
            own += f", p = {probability(result.own.log10_pvalue or 0.0)}"
        notes += [f"shared text {result.group}", f"its own text: {own}"]
        if result.forgery and not alone:
            notes.append("the mark may be forged")
    return Text.assemble(
        printable(f"{result.id}: "),
        (wording.standing(result), style),
        printable(f" ({'; '.join(notes)})") if notes else "",
    )


def _show_group(console: Console, group: Group) -> None:
    heading = (
        (f"\nShared text {group.number}: ", ""),
        (wording.VERDICT_NAMES["detected"], _STYLES["detected"]),
    )
    console.print(Text.assemble(*heading))
    more = group.members - len(group.names)
    names = ", ".join(group.names) + (f" and {more:,} more" if more else "")
    for line in (wording.group_finding(group), f"Detected in: {names}"):
        console.print(Padding(Text(printable(line)), (0, 2), expand=False))
    if group.excerpt:
        console.print(Padding(Text(one_line(group.excerpt), "dim"), (0, 4), expand=False))


def _show_details(
    console: Console, document: Document, result: Result, verifier: "Verifier", alone: bool
) -> None:
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="dim", no_wrap=True)
    facts.add_column(overflow="fold")
    for label, value in facts_of(result, verifier):
        facts.add_row(label, Text(printable(value)))
    console.print(Padding(facts, (0, 2), expand=False))

    room = _PASSAGES_ALONE if alone else _PASSAGES_AMONG_MANY
    passages = result.own.passages if result.own else result.passages
    strongest = sorted(passages, key=lambda passage: passage.log10_pvalue)[:room]
    text = document.text
    for passage in sorted(strongest, key=lambda passage: passage.start):
        place = Text(printable(_place(passage, result, text is not None)), "bold")
        console.print(Padding(place, (alone, 2, 0, 2), expand=False))
        if text is not None:
            unproven = within(result.unproven, [passage])
            excerpt = excerpt_of(
                text, passage, unproven, _SHOWN_ALONE if alone else _SHOWN_AMONG_MANY
            )
            console.print(Padding(excerpt, (0, 4), expand=False))
    if weaker := len(passages) - len(strongest):
        console.print(f"  and {counted(weaker, 'weaker passage')}; --report or --json lists all")
    if alone and result.unproven and text is not None:
        _show_unproven(console, text, result.unproven)
    console.print()


def _show_unproven(console: Console, text: str, unproven: Sequence[Span]) -> None:
    console.print(Padding(Text("No evidence of their own", "bold"), (1, 2, 0, 2), expand=False))
    for start, end in unproven[:_PASSAGES_ALONE]:
        words = one_line(text[start : min(end, start + _SHOWN_UNPROVEN)])
        line = f"{start:,} to {end:,}: {words}{'…' * (end - start > _SHOWN_UNPROVEN)}"
        console.print(Padding(Text(line), (0, 4), expand=False))
    if more := len(unproven[_PASSAGES_ALONE:]):
        console.print(f"    and {more:,} more; --report or --json lists all")


def _place(passage: Passage, result: Result, of_text: bool) -> str:
    parts = [f"{'Characters' if of_text else 'Tokens'} {passage.start:,} to {passage.end:,}"]
    if passage.page is not None:
        parts.append(f"page {passage.page}")
    if passage.key != result.key:
        parts.append(f"key {passage.key}")
    return ", ".join([*parts, f"p = {probability(passage.log10_pvalue)}"])


def _summary(verdicts: Counter[str], flagged: int, groups: int, alpha: float) -> Text:
    shared = verdicts["detected"] - flagged
    words = {
        "detected": f"detected ({shared:,} only in shared text)" if shared else "detected",
        "not_detected": "not detected",
        "too_short": "too short",
        "error": "could not be checked",
    }
    counts = ", ".join(f"{verdicts[name]:,} {words[name]}" for name in words if verdicts[name])
    summary = Text(f"\n{counted(verdicts.total(), 'document')}: {counts}.", "bold")
    if groups:
        summary.append(f"\nFlagged: {wording.flagged_count(flagged, groups)}.")
    if tested := verdicts["detected"] + verdicts["not_detected"]:
        summary.append(
            f"\nFalse alarms to expect among {tested:,} unmarked: at most "
            f"{decimal(tested * alpha)} on average.",
            "not bold",
        )
    return summary
