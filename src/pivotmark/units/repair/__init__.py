"""Undo what saving, pasting and tampering do to a text, without looking at any key.

`examine(text)` gives the readings to test and the findings to report, in one pass. The p-value
of the whole is the smallest `p / reading.weight`.

Every text gets a plain repair (`respell`, then `reflow`) and a `survey` of what that leaves. Only
where the survey finds enough does the thorough repair run (`layout`, `strays`, `case`).
"""

from pivotmark.units.repair.folding import folded, with_plain_spaces
from pivotmark.units.repair.readings import Examination, Reading, examine, examine_words

__all__ = ["Examination", "Reading", "examine", "examine_words", "folded", "with_plain_spaces"]
