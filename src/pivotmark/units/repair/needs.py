"""Which repairs matter enough for a reading of their own, which costs time and some evidence."""

import numpy as np

from pivotmark.arrays import Bools, Ints
from pivotmark.jit import interpretable, kernel, portable
from pivotmark.units.repair.respell import DAMAGE, TYPOGRAPHY

ANY, FOR_DAMAGE, FOR_TYPOGRAPHY, THOROUGH = 1, 2, 4, 8  # flags

# A change spoils about 25 characters' worth of evidence. A plain repair is worth a reading when
# that comes to 4% of the text, or to a fifth of some block.
CHARACTERS_PER_CHANGE, CHANGES_IN_BLOCK = 600, 8
# The same for the survey's points, set so that few human texts reach them.
_CHARACTERS_PER_POINT, _POINTS_IN_TWO_BLOCKS, _FEWEST_POINTS = 160, 30, 4


@interpretable
@kernel
def assess(points: np.ndarray, signs: Ints, size: int) -> tuple[int, Bools]:
    """Flags, and which blocks need a thorough repair, for a text of `size` characters."""
    needs = (
        ANY * _matters(signs, 1, 1, size)
        | FOR_DAMAGE * _matters(signs, 1, 0, size)
        | FOR_TYPOGRAPHY * _matters(signs, 0, 1, size)
    )
    suspect = np.zeros(len(points), np.bool_)
    for sort in range(points.shape[1]):
        total = reached = 0
        for block in range(len(points)):
            total += points[block, sort]
            reached += points[block, sort] > 2
        throughout = total >= _FEWEST_POINTS and total * _CHARACTERS_PER_POINT >= size
        throughout &= 4 * reached >= 3 * (len(points) - 1)
        for block in range(len(points)):
            own, behind = points[block, sort], points[block - 1, sort] if block else 0
            if throughout or (own > 2 and own + behind >= _POINTS_IN_TWO_BLOCKS):
                suspect[block] = True
                needs |= THOROUGH
    return needs, suspect


@portable
def _matters(signs: Ints, damage: int, typography: int, size: int) -> bool:
    """Whether the signs matter, with each sort counted once or not at all."""
    total = most = 0
    for block in range(len(signs)):
        count = damage * signs[block, DAMAGE] + typography * signs[block, TYPOGRAPHY]
        total, most = total + count, max(most, count)
    return most >= CHANGES_IN_BLOCK or total * CHARACTERS_PER_CHANGE > size
