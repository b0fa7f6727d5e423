"""A text under repair, which remembers where each of its characters came from."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from pivotmark.units.unicode import code_points

Edit = tuple[int, int, str]  # the text from start to end gives way to the string


@dataclass(slots=True)
class Mended:
    text: str
    origin: np.ndarray  # for each character, its offset in the text as given
    repairs: list[str] = field(default_factory=list)

    def codes(self) -> np.ndarray:
        """A copy, since kernels would be compiled once more for an array that is read-only."""
        return code_points(self.text).copy()

    def edit(self, name: str, edits: Iterable[Edit]) -> None:
        """Make edits that come in order and do not overlap. `name` is recorded if there are any."""
        text, done = self.text, 0
        parts: list[str] = []
        starts: list[int] = []
        steps: list[int] = []
        for start, end, new in edits:
            if text[start:end] != new:
                parts += (text[done:start], new)
                starts += (done, start)
                steps += (1, len(new) <= end - start)  # a longer string all comes from its start
                done = end
        if not parts:
            return
        parts.append(text[done:])
        lengths = np.fromiter(map(len, parts), np.int64, len(parts))
        within = np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
        sources = np.repeat([*starts, done], lengths) + within * np.repeat([*steps, 1], lengths)
        self.text, self.origin = "".join(parts), self.origin.take(sources, mode="clip")
        if name not in self.repairs:
            self.repairs.append(name)
