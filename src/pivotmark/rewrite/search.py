"""The edits of a sentence that together show the most of a key's mark.

One changed word draws the next few pivots afresh, so every edit is a new throw of the dice. The
edits form a lattice, and its best path is found from left to right, as by Viterbi.
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from pivotmark.keys.key import Key
from pivotmark.rewrite.edits import Edit, edited
from pivotmark.rewrite.strength import strengths

Edits = tuple[Edit, ...]

AROUND = 200  # characters on either side of a sentence that its pivots may depend on

_PRICE = 0.3  # the strength that an edit must add, since each is a risk to the meaning
_MOST_PATHS = 128
_FARTHEST = 4  # words; few contexts reach further, and each word multiplies the paths


def best_edits(key: Key, original: str, edits: Iterable[Edit], before: str, after: str) -> Edits:
    """`before` and `after` are the text around the sentence."""
    starting: dict[int, list[Edit]] = defaultdict(list)
    for edit in edits:
        starting[edit.start].append(edit)
    paths: list[Edits] = [()]
    reach = min(key.scheme.source.reach, _FARTHEST)
    for start in sorted(starting):
        paths += [(*path, edit) for path in paths for edit in starting[start] if _fits(path, edit)]
        texts = [edited(original, path) for path in paths]
        found = strengths(key.scheme, key.unit.encode([before + text + after for text in texts]))
        ranks = np.argsort(_PRICE * np.array(list(map(len, paths))) - found, kind="stable")
        # Of paths that end alike only the best can win, whatever follows.
        best: dict[Edits, Edits] = {}
        for path in (paths[rank] for rank in ranks):
            best.setdefault(_in_reach(path, original, start, reach), path)
        paths = list(best.values())[:_MOST_PATHS]
    return paths[0]


def _fits(path: Edits, edit: Edit) -> bool:
    """Two words that were different must not become the same one."""
    clash = any(other.new == edit.new and other.old != edit.old for other in path)
    return not path or (path[-1].end <= edit.start and not clash)


def _in_reach(path: Edits, original: str, place: int, reach: int) -> Edits:
    """The edits that can be in the context of a word after this place."""
    return tuple(edit for edit in path if original.count(" ", edit.end, place) < reach)
