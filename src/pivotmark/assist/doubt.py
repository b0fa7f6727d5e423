"""Which windows the model reads: those that a plain check leaves in doubt.

The choice looks at the key, yet costs nothing. The windows and their scores follow from the text
alone, and the assisted tests keep their part of the level whether or not they run. So leaving a
window unread can only raise the p-value that reading everything would give.
"""

import math
from itertools import pairwise

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.assist.weighing import Window
from pivotmark.stats.evidence import Evidence
from pivotmark.stats.locating.answers import Passage
from pivotmark.stats.locating.locate import PASSAGE_LEVEL, locate
from pivotmark.stats.testing.auto import PARTS, auto_log_pvalues
from pivotmark.stats.testing.stretch import ASSISTED_WEIGHT, plain_stretch

# At a level of 1e-4, the largest plain p-values that an assistant may still turn into a detection:
# of a document of one window, and of the strongest stretch in and around a window.
_DOCUMENT, _STRETCH = 0.4, 0.05
_FOLLOWS_LEVEL = 0.3  # the power of the level by which these move
_FEW, _MANY = 3, 20  # windows


def windows_of(document: int, length: int, evidence: Evidence) -> list[Window]:
    """Equal parts of about 400 tokens at most."""
    count = math.ceil(length / (evidence.scale.long * 2 // 3))
    edges = np.linspace(0, length, count + 1).astype(int).tolist()
    return [Window(document, start, end) for start, end in pairwise(edges)]


def in_doubt(evidence: Evidence, lengths: Ints, width: int, log_levels: Floats) -> list[Window]:
    """`log_levels` are what each document's own p-value must reach to be detected."""
    log_levels = log_levels - evidence.log_searched
    log_pvalues, deciding = auto_log_pvalues(evidence, slice(None))
    has_verdict = evidence.counts >= evidence.scale.fewest_scored
    settled = has_verdict & (log_pvalues <= log_levels + math.log1p(-ASSISTED_WEIGHT))
    detected = np.flatnonzero(settled)
    located = locate(evidence, detected, lengths, width, log_level=math.log(PASSAGE_LEVEL))
    passages = {d: found.passages for d, found in zip(detected.tolist(), located, strict=True)}
    chosen = []
    for document in np.flatnonzero(has_verdict).tolist():
        windows = windows_of(document, lengths[document], evidence)
        lenience = _FOLLOWS_LEVEL * (log_levels[document] - math.log(1e-4))
        faint = log_pvalues[document] <= math.log(_DOCUMENT / min(len(windows), _MANY)) + lenience
        # A faint mark throughout needs all of the text, and a passage only its own part.
        throughout = len(windows) <= _FEW or PARTS[deciding[document]] != "scan"
        if faint and throughout and not settled[document]:
            chosen += windows
            continue
        suspect = _stretches(evidence, windows) <= math.log(_STRETCH) + lenience
        known = passages.get(document, [])
        for window, is_suspect in zip(windows, suspect, strict=True):
            near = _near(known, window, evidence.scale.bridge)
            if _has_edge(near, window, lengths[document], evidence) if near else is_suspect:
                chosen.append(window)
    return chosen


def _stretches(evidence: Evidence, windows: list[Window]) -> Floats:
    """ln p of the strongest stretch in and around each window of one document."""
    first, last = evidence.bounds[windows[0].document :][:2]
    around = np.array(windows)[:, 1:] + np.array([-2, 2]) * evidence.scale.bridge
    ends = first + np.searchsorted(evidence.positions[first:last], around)
    return plain_stretch(evidence, np.column_stack([ends, np.diff(ends)]))


def _near(passages: list[Passage], window: Window, margin: int) -> list[Passage]:
    return [p for p in passages if p.start < window.end + margin and window.start - margin < p.end]


def _has_edge(passages: list[Passage], window: Window, length: int, evidence: Evidence) -> bool:
    """Whether a passage may start or end in the window, other than with the document."""
    margin = evidence.scale.bridge
    low, high = max(window.start - margin, margin), min(window.end + margin, length - margin)
    return any(low <= edge <= high for passage in passages for edge in passage[:2])
