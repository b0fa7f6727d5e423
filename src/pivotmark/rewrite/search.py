"""The edits of a text that together show the most of a key's mark, for what they risk.

One changed word draws afresh every pivot that has it in its context, so each edit is a new throw of
the dice. The edits form a lattice, which a beam searches from left to right.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pivotmark.keys.key import Key
from pivotmark.rewrite.edits import Edit
from pivotmark.rewrite.strength import strengths

_CHARACTERS_PER_UNIT = 10  # of a pivot's context; generous, since a cut one is scored wrongly
_BEAM = 256
_HOPE = 0.4  # of the strength that lies ahead of a path; a later edit may draw that afresh


class _Path(NamedTuple):
    worth: float  # the strength of the text up to `place`, less the price of the edits
    place: int  # in the original
    tail: str  # the end of the new text
    edit: Edit | None = None
    before: "_Path | None" = None  # where the edit was made


def best_edits(key: Key, text: str, prices: Mapping[Edit, float]) -> list[Edit]:
    """`prices` are in nats of evidence."""
    starting: dict[int, list[Edit]] = defaultdict(list)
    for edit in prices:
        starting[edit.start].append(edit)
    around = _CHARACTERS_PER_UNIT * (key.scheme.source.reach + 4)
    stops = [*sorted(starting), len(text)]
    # All paths become one early in a long stretch without edits, so the rest is read only once.
    stops += [at + 2 * around for at, following in pairwise(stops) if following - at > 3 * around]
    stops.sort()
    paths = [_Path(0.0, stops[0], text[max(stops[0] - around, 0) : stops[0]])]
    for start, following in pairwise(stops):
        grown = []
        for path in paths:
            grown.append((path, text[path.place : following], max(path.place, following)))
            # Each edit was judged between the original's words, so two may not touch.
            for edit in starting[start] if not path.edit or path.edit.end + 2 < start else ():
                edited = _Path(path.worth - prices[edit], start, path.tail, edit, path)
                grown.append(
                    (edited, edit.new + text[edit.end : following], max(edit.end, following))
                )
        paths = _best(key, text, grown, around)
    edits = []
    best: _Path | None = max(paths, key=lambda path: path.worth)
    while best and best.edit:
        edits.append(best.edit)
        best = best.before
    return edits[::-1]


def _best(key: Key, text: str, grown: list[tuple[_Path, str, int]], around: int) -> list[_Path]:
    """The paths with their next piece of text, and of those that end alike only the best."""
    tails = [path.tail for path, _, _ in grown]
    written = [path.tail + piece for path, piece, _ in grown]
    ahead = [path.tail + piece + text[place : place + around] for path, piece, place in grown]
    before, now, later = (strengths(key, texts) for texts in (tails, written, ahead))
    worths = np.array([path.worth for path, _, _ in grown]) + now - before
    kept: dict[tuple[str, int], _Path] = {}
    for index in np.argsort(-worths - _HOPE * (later - now), kind="stable").tolist():
        (path, _, place), tail = grown[index], written[index][-around:]
        kept.setdefault((tail, place), _Path(worths[index], place, tail, path.edit, path.before))
        if len(kept) == _BEAM:
            break
    return list(kept.values())
