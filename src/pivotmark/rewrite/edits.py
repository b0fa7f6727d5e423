"""What a paraphrase pays for leaving its original: an edit distance, one token at a time."""

from dataclasses import dataclass

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.jit import kernel


@dataclass(frozen=True, slots=True)
class Edits:
    """The original's tokens, the cost of losing each, and the cost of adding any other."""

    original: Ints
    losses: Floats
    addition: float

    def fill_costs(self, written: Ints, stop_ids: list[int], costs: Floats) -> None:
        """Set `costs[t]` to what token t would add to the distance from the original's opening.

        To stop is to lose all that is left.
        """
        distances = _distances(written, self.original, self.losses, self.addition)
        distances -= distances.min()
        costs[:] = self.addition
        np.minimum.at(costs, self.original, distances[:-1])
        costs[stop_ids] = distances[-1]


@kernel
def _distances(written: Ints, original: Ints, losses: Floats, addition: float) -> Floats:
    """From `written` to each opening of the original, the empty one first."""
    distances = np.append(0.0, losses.cumsum())
    for token in written:
        before = distances[0]
        distances[0] += addition
        for place in range(len(original)):
            kept, before = before if token == original[place] else np.inf, distances[place + 1]
            distances[place + 1] = min(kept, before + addition, distances[place] + losses[place])
    return distances
