"""Put back the capitals of a text whose case was changed.

Sentences start with one, headings and the labels of list items have one a word, and a list of
English names does the rest.
"""

import re
from functools import cache
from itertools import compress, count, pairwise
from pathlib import Path

from pivotmark.units.repair.words import LINKS

_WORDS = re.compile(r"([^\W_]+(?:['’][^\W_]{1,2}\b)?)")
_ITEM = r"[ \t]*(?:[-*+•]|\d{1,2}[.)]) +"
_BOLD = r"\*\*[^*\n]{1,80}\*\*"
_TITLE = re.compile(
    rf"\n(?:#+ .{{1,80}}(?=\n)|{_BOLD}|(?!{_ITEM})[^.!?,:\n]{{1,60}}(?=\n\n)"
    rf"|{_ITEM}(?:{_BOLD}|[^.!?,:\n]{{1,45}}(?=:))(?:: | )?\w?)"
)
_SENTENCE_START = re.compile(
    r"""[\n.!?,:](?:(?<=\n)[\W\d_]{0,12}(?<!\d)|(?<=[,:]) ["“]|(?<=\w\w[.!?])(?<!\b[DM]r.)"""
    r"""["'”’)*]{0,3} +["'“‘(*]{0,3})[^\W\d_]"""
)
_SMALL_IN_TITLES = frozenset((*LINKS, "or", "in", "on", "to", "for", "with", "at", "by", "is"))


@cache
def _names() -> tuple[dict[str, str], dict[tuple[str, ...], list[str]]]:
    """Words, and pairs of words, by their spelling in small letters."""
    _, *lines = Path(__file__).with_name("capitals.txt").read_text().splitlines()
    singles = ["I", "I'm", "I've", "I'll", "I'd", *(line for line in lines if " " not in line)]
    words = {word.lower(): word for word in singles}
    words |= {f"{small}'s": f"{word}'s" for small, word in words.items()}
    return words, {tuple(line.lower().split()): line.split() for line in lines if " " in line}


def with_capitals(text: str) -> str:
    """Every character keeps its place."""
    names, pairs = _names()
    parts = _WORDS.split("\n" + text.replace("İ", "i").lower())  # İ alone would become two
    smalls = parts[1::2]
    words = list(map(names.get, smalls, smalls))
    for index in compress(count(), map(pairs.__contains__, pairwise(smalls))):
        if parts[2 * index + 2] == " ":
            words[index : index + 2] = pairs[smalls[index], smalls[index + 1]]
    parts[1::2] = words
    titled = _TITLE.sub(lambda title: _WORDS.sub(_in_title, title[0]), "".join(parts))
    return _SENTENCE_START.sub(lambda start: start[0][:-1] + _capital(start[0][-1]), titled)[1:]


def _in_title(found: re.Match[str]) -> str:
    word = found[0]
    is_small = word in _SMALL_IN_TITLES and found.end() < len(found.string)
    return word if is_small else _capital(word[0]) + word[1:]


def _capital(letter: str) -> str:
    return letter.upper() if len(letter.upper()) == 1 else letter
