"""Another wording of a sentence as small edits, each of which can be made without the others."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

_PIECE = re.compile(r"\w+(?:['’-]\w+)*|\S")
_LEAST_SHARED = 0.3  # of the pieces; less is another sentence, and lines up only by accident
_MOST_PIECES = 4  # on either side of one edit
_ARTICLE = re.compile(r"\b([Aa])n? $")
_TAKES_AN = re.compile(r"(?!us[eua]|uni(?!m|nt|nf)|uti|ubi|unanim|eu|one|once)[aeiou]|ho(?:n|ur)")


class Edit(NamedTuple):
    """`new` in place of the sentence's characters from `start` to `end`, which are `old`."""

    start: int
    end: int
    old: str
    new: str

    def moved(self, by: int) -> "Edit":
        return self._replace(start=self.start + by, end=self.end + by)


def edited(original: str, edits: Iterable[Edit]) -> str:
    """The edits are in order, and do not overlap."""
    pieces, done = [], 0
    for edit in edits:
        pieces += [original[done : edit.start], edit.new]
        done = edit.end
    return "".join([*pieces, original[done:]])


def apostrophe_of(text: str) -> str:
    """The kind that the text uses more, or else that goes with its quotation marks."""
    curly, straight = (len(re.findall(rf"\w{mark}\w", text)) for mark in "’'")
    return "’" if curly > straight or (not straight and re.search("[’“”]", text)) else "'"


def fitted(sentence: str, edit: Edit) -> Edit:
    """With the sentence's capital, and the article that the new words take."""
    start, new = edit.start, re.sub(r"\bi\b", "I", edit.new)
    if edit.old[0].isupper() and not (start and re.match(r"I\b", edit.old)):
        new = new[0].upper() + new[1:]
    if article := _ARTICLE.search(sentence, max(start - 3, 0), start):
        needed = f"{article[1]}{'n' * bool(_TAKES_AN.match(new.lower()))} "
        if needed != article[0]:
            start, new = article.start(), needed + new
    return Edit(start, edit.end, sentence[start : edit.end], new)


def edits_between(original: str, wording: str) -> Iterator[Edit]:
    """Where the two differ by a phrase. Words that only moved are no edit."""
    ours, theirs = list(_PIECE.finditer(original)), list(_PIECE.finditer(wording))
    old, new = ([piece[0].replace("’", "'") for piece in side] for side in (ours, theirs))
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    if matcher.ratio() < _LEAST_SHARED:
        return
    blocks = [block[1:] for block in matcher.get_opcodes() if block[0] != "equal"]
    lost = [{word.lower() for word in old[a:b]} for a, b, _, _ in blocks]
    gained = [{word.lower() for word in new[c:d]} for _, _, c, d in blocks]
    for index, block in enumerate(blocks):
        others = [other for other in range(len(blocks)) if other != index]
        moved = {w for o in others for w in lost[index] & gained[o] | gained[index] & lost[o]}
        if any(len(word) > len("the") for word in moved):
            continue
        for a, b, c, d in _phrases(*block, old, new):
            start, end = ours[a].start(), ours[b - 1].end()
            words = wording[theirs[c].start() : theirs[d - 1].end()]
            yield Edit(start, end, original[start:end], words)


def _phrases(
    a: int, b: int, c: int, d: int, old: list[str], new: list[str]
) -> Iterator[tuple[int, int, int, int]]:
    """The ways to take `new[c:d]` for `old[a:b]`: whole, and word by word if they pair off."""
    if a == b or c == d:
        if not a or not c:
            return
        a, c = a - 1, c - 1  # with the word before, so that spaces come out right
    if max(b - a, d - c) <= _MOST_PIECES:
        yield a, b, c, d
    if b - a == d - c > 1:
        for ours, theirs in zip(range(a, b), range(c, d), strict=True):
            article = int(ours > a and old[ours - 1].lower() in ("a", "an"))  # goes with its word
            yield ours - article, ours + 1, theirs - article, theirs + 1
