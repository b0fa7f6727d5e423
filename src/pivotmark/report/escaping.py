"""Users' text stays text, on a terminal or a page."""

import re

# All that can move or repaint a terminal (controls, direction overrides), or is no character.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202d\u202e\ud800-\udfff\ufffe\uffff]")
# Hebrew and Arabic need these direction marks, which unlike an override never reverse a word.
_END_EMBEDDING, _END_ISOLATE = "\u202c", "\u2069"
_ENDED_BY = dict.fromkeys("\u202a\u202b", _END_EMBEDDING) | dict.fromkeys(
    "\u2066\u2067\u2068", _END_ISOLATE
)
_DIRECTION = re.compile(r"[\u202a-\u202c\u2066-\u2069]")


def printable(text: str, *, keep: str = "") -> str:
    r"""Spell out unsafe characters (as in \x1b), apart from those in `keep`."""
    if text.isprintable():
        return text
    safe = _UNSAFE.sub(lambda found: c if (c := found[0]) in keep else ascii(c)[1:-1], text)
    return safe + _missing_ends(safe.rpartition("\n")[2])


def _missing_ends(line: str) -> str:
    """A direction that the text leaves open would reorder our own words after it."""
    ends: list[str] = []
    for mark in _DIRECTION.findall(line):
        if mark in _ENDED_BY:
            ends.append(_ENDED_BY[mark])
        elif ends and ends[-1] == mark:
            ends.pop()
    return "".join(reversed(ends))
