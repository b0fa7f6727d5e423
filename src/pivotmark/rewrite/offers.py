"""From a model's wordings of a sentence to the edits that keep its facts. No key has a say."""

from collections.abc import Iterable

from pivotmark.rewrite.edits import Edit, edits_between, swaps_between
from pivotmark.rewrite.fixed import what_changed
from pivotmark.rewrite.grammar import grammar_changed, is_small
from pivotmark.rewrite.synonyms import listed_edits

_LONGEST = 2  # a wording, against its original


def offers(original: str, wordings: Iterable[str], loose: bool) -> dict[Edit, str | None]:
    """Every edit, with the check that it fails, if any. `loose` allows unlisted synonyms."""
    lines = (line.strip() for wording in wordings for line in wording.splitlines())
    fitting = [line for line in lines if len(line) <= _LONGEST * len(original)]
    faults: dict[Edit, str | None] = {}
    for edit in sorted({edit for line in fitting for edit in edits_between(original, line)}):
        if listed := listed_edits(original, edit):
            faults |= {each: what_changed(original, each) for each in listed}
        elif edit not in faults:
            fault = what_changed(original, edit) or grammar_changed(edit.old, edit.new)
            faults[edit] = fault or (None if loose else "unlisted")
    if not loose:  # out of its place, a word may be a noun in one wording and a verb in the other
        return faults
    for swap in sorted({swap for line in fitting for swap in swaps_between(original, line)}):
        # A small word's sense lies in its place, so it is taken only where the two line up.
        if (listed := listed_edits(original, swap)) and not is_small(swap.old):
            faults |= {each: what_changed(original, each) for each in listed}
    return faults
