"""Edits that keep a sentence's words and change its grammar: a "that", an "of", a pair's order.

Nothing here parses. A pattern offers its edit wherever it matches, and a model says if it fits.
"""

import re
from collections.abc import Iterator
from functools import cache

from pivotmark.rewrite.edits import Edit
from pivotmark.rewrite.grammar import SMALL

_WORD = rf"(?<![\w'’-])(?!(?:{SMALL})\b(?!-))[a-z]+(?:-[a-z]+)*(?![\w'’-])"
_NAMES = {
    "WORD": _WORD,
    "ITEM": f"{_WORD}(?<!ed)",  # things that were done have an order
    "OPENS": rf"(?:\b(?:{SMALL})|[;:]) ",  # a phrase
    "CLOSES": rf"(?= (?:{SMALL})\b|[,.;:])",
    "SUBJECT": r"(?:I|we|you|he|she|it|they|there|this|these|the)\b",
    "PREPOSITION": r"\b(?:to|of|in|for|with|by|from|on|about|at)\b",
    "OWNER": r"\b(?:the|our|your|their|his|her|its|my)\b",
    "ADVERB": r"(?<![\w-])(?:[a-z]{3,}ly|often|also|now|then|soon|sometimes|already)(?<!only)\b",
    "AUXILIARY": r"\b(?:is|are|was|were|has|have|had|can|will|may|should|could|would|must|be)\b",
    "JOIN": r"\b(?:and|or)\b",
}
_REPEATED = ("of", "in", "for", "with", "from", "on")
_ORDERS = [r"\3, \2\4 \5", r"\2, \5\4 \3", r"\3, \5\4 \2", r"\5, \2\4 \3", r"\5, \3\4 \2"]

# By kind: what is matched, and what may take the place of the first group.
_PATTERNS: dict[str, dict[str, list[str]]] = {
    "that": {"(WORD) SUBJECT": [r"\1 that"]},
    "relative": {
        r"((\w+,?) (?:that|which|who) (?:is|are|was|were)) WORD (?:PREPOSITION|as\b)": [r"\2"]
    },
    "pair": {
        "OPENS((ITEM) (JOIN) (ITEM))CLOSES": [r"\4 \3 \2"],
        "OPENS((WORD WORD) (JOIN) (WORD WORD))CLOSES": [r"\4 \3 \2"],
    },
    "open pair": {
        "WORD ((ITEM) (JOIN) (ITEM))CLOSES": [r"\4 \3 \2"],
        "OPENS((ITEM) (JOIN) (ITEM)) WORD": [r"\4 \3 \2"],
    },
    "series": {"OPENS((ITEM), (ITEM)(,? JOIN) (ITEM))CLOSES": _ORDERS},
    "adverb": {
        "((WORD|AUXILIARY) (ADVERB))(?!-)": [r"\3 \2"],
        "((ADVERB) (WORD|AUXILIARY))(?!['’])": [r"\3 \2"],
    },
    "owner": {
        "((OWNER) (WORD)['’]s (WORD(?: WORD)?))CLOSES": [r"the \4 of \2 \3"],
        r"(\bthe (WORD(?: WORD)?) of (OWNER) (WORD))(?<!s)CLOSES": [r"\3 \4's \2"],
        r"(\bthe (WORD) of (WORD(?: WORD)?))(?<!s)CLOSES": [r"the \3 \2"],
    },
    "then": {r"^If [^,]*?(\w+,) (?!then)[a-zI]": [r"\1 then"]},
    "clauses": {r"(\b(\w+), and) (?!the\b)SUBJECT": [r"\2;"]},  # "the" may go on a list
    "both": {"OPENS(?<!both )(?<!between )(?<!and )(WORD) and WORDCLOSES": [r"both \1"]},
    "purpose": {
        r"(?:WORD|\b(?:it|them)|,) (to) (?:WORD|be\b)": ["in order to"],
        "^(To) WORD": ["in order to"],
    },
    "again": {
        r"\bto WORD(?: \S+){0,4}? (JOIN) WORD": [r"\1 to"],
        **{rf"\b{word} (?:OWNER )?WORD(?: WORD)? (JOIN) ": [rf"\1 {word}"] for word in _REPEATED},
    },
    "particle": {
        "WORD ((up|out|down|off|back) (OWNER WORD))CLOSES": [r"\3 \2"],
        "WORD ((OWNER WORD) (up|out|down|off|back))CLOSES": [r"\3 \2"],
    },
}
PATTERN_KINDS = tuple(_PATTERNS)


def pattern_edits(sentence: str) -> Iterator[tuple[Edit, str]]:
    """Each with its kind."""
    for kind, patterns in _PATTERNS.items():
        for pattern, replacements in patterns.items():
            for found in _compiled(pattern).finditer(sentence):
                for new in replacements:
                    yield Edit(*found.span(1), found[1], found.expand(new)), kind


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """As a look-ahead, so that matches may overlap."""
    spelt = re.sub("|".join(_NAMES), lambda name: _NAMES[name[0]], pattern)
    return re.compile(f"(?={spelt})")
