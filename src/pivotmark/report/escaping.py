"""Users' text stays text on a terminal."""

import re

# Controls, direction overrides and lone surrogates: all that can move or repaint a terminal.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, *, keep: str = "") -> str:
    r"""Spell out unsafe characters (as in \x1b), apart from those in `keep`."""
    return _UNSAFE.sub(lambda found: c if (c := found[0]) in keep else ascii(c)[1:-1], text)
