"""The words that may stand for each other.

Small models of similarity and entailment take "apprehend" for "prosecute" and "counter" for
"defeat". So a list says which words are equal, and the language model only in which sense.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from pivotmark.rewrite.edits import Edit

_ARTICLE = re.compile(r"\b([Aa])n? $")
_TAKES_AN = re.compile(r"(?!us[eu]|uni|uti|eu|one)[aeiou]|hono|hour|honest")


def listed_edits(original: str, edit: Edit) -> list[Edit]:
    """Each listed replacement that the edit makes, and the other synonyms in the same sense."""
    old, new = edit.old.split(" "), edit.new.split(" ")
    if len(old) == len(new) == 2 and _ARTICLE.match(f"{old[0]} ") and _ARTICLE.match(f"{new[0]} "):
        old, new = old[1:], new[1:]
    if len(old) > 1 or len(new) > 1:
        return []
    (word,), start = old, edit.end - len(old[0])
    senses = [group for group in _groups().get(word.lower(), []) if new[0].lower() in group]
    if not senses or word.lower() == new[0].lower():
        return []
    article, edits = _ARTICLE.search(original, max(start - 3, 0), start), []
    for other in sorted(frozenset.intersection(*senses) - {word.lower()}):
        words = other.capitalize() if word.istitle() else other
        if article:
            start, words = (
                article.start(),
                f"{article[1]}{'n' * bool(_TAKES_AN.match(other))} {words}",
            )
        edits.append(Edit(start, edit.end, original[start : edit.end], words))
    return edits


@cache
def _groups() -> dict[str, list[frozenset[str]]]:
    """For each word, the groups that it is in. The words of a group are in the same form."""
    forms: dict[str, Callable[[str], tuple[str, ...]]] = {
        "verbs": _verb_forms,
        "nouns": _noun_forms,
        "others": lambda word: (word,),
    }
    groups, terms = defaultdict(list), set[str]()
    for section, entries in _entries():
        if section == "terms":
            terms.update(_noun_forms(*entries))
            continue
        for group in zip(*map(forms[section], entries), strict=True):
            for word in group:
                groups[word].append(frozenset(group))
    return {word: own for word, own in groups.items() if word not in terms}


def _entries() -> Iterator[tuple[str, list[str]]]:
    text = Path(__file__).with_name("synonyms.txt").read_text("ascii")
    for section, body in re.findall(r"\[(\w+)\]([^[]*)", text):
        for group in body.split(";"):
            yield section, group.split()


def _noun_forms(entry: str) -> tuple[str, str]:
    word, _, plural = entry.partition(":")
    return word, plural or _with_s(word)


def _verb_forms(entry: str) -> tuple[str, ...]:
    """As in: take, takes, taking, took, taken."""
    marked, *irregular = entry.split(":")
    word = marked.removesuffix("+")
    stem = word + word[-1] if marked != word else word.removesuffix("e")
    pasts = irregular or [re.sub("(?<![aeiou])y$", "i", stem) + "ed"]
    ing = word if word.endswith("ee") else re.sub("(?<=^d)i$", "y", stem)  # seeing, dying
    return word, _with_s(word), f"{ing}ing", pasts[0], pasts[-1]


def _with_s(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    return f"{word}es" if word.endswith(("s", "x", "sh", "ch")) and word != "epoch" else f"{word}s"
