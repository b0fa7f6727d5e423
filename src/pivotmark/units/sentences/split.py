"""Where a text's sentences start, and what of each the encoder reads (docs/formats.md)."""

import re
from itertools import pairwise

from pivotmark.units.unit import LINE, SENTENCE

_LONGEST = 400  # characters; a text without stops is cut, so that the encoder's work stays linear

_ITEM = r"(?:[-*+•]|[#]{1,6}|\d{1,3}[.)])[ \t]"
# One line end alone may be a wrap.
_BREAK = re.compile(
    rf"""[.!?…؟।]["'”’»)*]{{0,4}}\s+ | [。！？][”」）]?\s* | [:：]\*{{0,2}}[ \t\r]{{0,8}}\n\s*
    | \n[ \t\r]*+(?:\n\s*|(?={_ITEM}))""",
    re.VERBOSE,
)
_MARKUP = re.compile(rf"^\s*{_ITEM}|[*`#\u00ad\u200b\u2060\ufeff\ud800-\udfff]")
LETTER = re.compile(r"[^\W\d_]")


def sentence_starts(text: str) -> list[int]:
    """The first is 0. What holds no letter, such as an item's number, joins what follows it."""
    starts, searched = [0], 0
    for end in [*(found.end() for found in _BREAK.finditer(text)), len(text)]:
        while end - starts[-1] > _LONGEST:
            limit = starts[-1] + _LONGEST
            starts.append(text.rfind(" ", limit - _LONGEST // 2, limit) + 1 or limit)
        if end < len(text) and LETTER.search(text, max(searched, starts[-1]), end):
            starts.append(end)
        searched = end
    return starts


def sentences_of(text: str) -> list[str]:
    """Each sentence without Markdown, on one line."""
    edges = pairwise([*sentence_starts(text), len(text)])
    return [" ".join(_MARKUP.sub("", text[start:end]).split()) for start, end in edges]


def break_kinds(text: str) -> list[int]:
    """For each sentence, whether it also starts a line."""
    return [
        LINE if text[start - 1 : start] == "\n" else SENTENCE for start in sentence_starts(text)
    ]
