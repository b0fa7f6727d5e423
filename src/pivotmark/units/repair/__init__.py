"""Undo what saving, pasting and tampering do to a text, without looking at any key.

`examine(text)` gives the readings to test and the findings to report, in one pass. The p-value
of the whole is the smallest `p / reading.weight`.
"""

from pivotmark.units.repair.readings import Examination, Reading, examine

__all__ = ["Examination", "Reading", "examine"]
