"""The edits of a sentence that a list of English phrases allows.

Small models of similarity and entailment take "apprehend" for "prosecute" and "counter" for
"defeat". So the list says which phrases state the same fact, and the models only where they fit.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import cycle
from pathlib import Path

from pivotmark.rewrite.edits import Edit
from pivotmark.rewrite.inflection import Forms, noun_forms, verb_forms

SENSES = ("any sense", "usual sense", "near")  # in which a replacement is exact, or that it is not

_WORD = re.compile(r"\w+(?:['’-]\w+)*")
_LONGEST = 8  # words in a listed phrase


def listed_edits(sentence: str) -> dict[Edit, str]:
    """Each with the senses in which it is right."""
    words, found = list(_WORD.finditer(sentence)), {}
    for index, first in enumerate(words):
        for last in words[index : index + _LONGEST]:
            start, comma = first.start(), sentence.startswith(",", last.end())
            for end in range(last.end(), last.end() + 1 + comma):
                phrase = sentence[start:end].lower().replace("’", "'")
                for entry in [phrase, f"^{phrase}"][: 1 + (index == 0)]:
                    for new, senses in _replacements().get(entry, {}).items():
                        found[Edit(start, end, sentence[start:end], new)] = senses
    return found


@cache
def _replacements() -> dict[str, dict[str, str]]:
    table: dict[str, dict[str, str]] = defaultdict(dict)
    for kind, head, replacement, senses in _entries():
        for olds, news in zip(_forms(kind, head), _forms(kind, replacement), strict=True):
            # A verb has one word for a form, but "be" has several, which pair off.
            for old, new in zip(olds, cycle(news)):
                if new != old:
                    table[old].setdefault(new, senses)
    return table


def _entries() -> Iterator[tuple[str, str, str, str]]:
    text = Path(__file__).with_name("replacements.txt").read_text("ascii")
    for kind, head, sides in re.findall(r"(?m)^([vnx]) (.+?):(.*)", text):
        forms = _forms(kind, head)
        if kind == "v" and forms[0] == forms[3]:
            continue  # "put" does not show its tense
        for senses, side in zip(SENSES, sides.split("|"), strict=False):
            yield from ((kind, head, new.strip(), senses) for new in side.split(";") if new.strip())


@cache
def _forms(kind: str, phrase: str) -> Forms:
    """A verb's first word is inflected, and a noun's last."""
    if kind == "v":
        first, space, rest = phrase.partition(" ")
        return [tuple(word + space + rest for word in form) for form in verb_forms(first)]
    if kind == "n":
        rest, space, last = phrase.rpartition(" ")
        return [tuple(rest + space + word for word in form) for form in noun_forms(last)]
    return [(phrase,)]
