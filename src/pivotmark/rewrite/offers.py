"""Every edit of a sentence that a list, a pattern or a model's wording offers. No key has a say."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pivotmark.rewrite.edits import Edit, apostrophe_of, edits_between, fitted
from pivotmark.rewrite.fixed import what_changed
from pivotmark.rewrite.grammar import content_words, grammar_changed
from pivotmark.rewrite.patterns import PATTERN_KINDS, pattern_edits
from pivotmark.rewrite.replacements import SENSES, listed_edits

UNLISTED = "unlisted"
KINDS = (*SENSES, *PATTERN_KINDS, UNLISTED)

_LONGEST = 2  # a wording, against its original


class Offer(NamedTuple):
    kind: str
    votes: float  # the share of the wordings that make the edit
    fault: str | None  # the rule that it breaks


def offers(original: str, wordings: Iterable[str] = (), apostrophe: str = "") -> dict[Edit, Offer]:
    """New words get the `apostrophe` of the whole text, if it is given, or else the sentence's."""
    apostrophe = apostrophe or apostrophe_of(original)

    def typed(edit: Edit) -> Edit:
        return edit._replace(new=re.sub("['’]", apostrophe, edit.new))

    known = [*pattern_edits(original), *listed_edits(original).items()]
    kinds = {typed(fitted(original, edit)): kind for edit, kind in known}
    lines = [line.strip() for wording in wordings for line in wording.splitlines()]
    lines = [line for line in lines if 0 < len(line) <= _LONGEST * len(original)]
    votes = Counter(edit for line in lines for edit in {*map(typed, edits_between(original, line))})
    found, present = {}, {*content_words(original)}
    for edit in sorted({*kinds, *votes}):
        fault = what_changed(original, edit)
        if _gained(edit) & present:
            fault = fault or "repetition"  # as "pledges and promises" would become
        if edit not in kinds:
            fault = fault or grammar_changed(edit.old, edit.new)
        found[edit] = Offer(kinds.get(edit, UNLISTED), votes[edit] / (len(lines) or 1), fault)
    return found


def _gained(edit: Edit) -> set[str]:
    return {*content_words(edit.new)} - {*content_words(edit.old)}
