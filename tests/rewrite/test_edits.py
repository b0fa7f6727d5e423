import numpy as np
import pytest

from pivotmark.rewrite.edits import Edits

STOP = 0
EDITS = Edits(np.array([1, 2, 3, 4]), np.array([1.0, 1.0, 5.0, 1.0]), addition=1.5)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ([], [8, 0, 1, 1.5, 1.5, 1.5]),
        ([1, 2], [6, 1.5, 1.5, 0, 1.5, 1.5]),
        ([1, 5], [7, 1.5, 0, 1, 1.5, 1.5]),
        ([1, 2, 3, 4], [0, 1.5, 1.5, 1.5, 1.5, 1.5]),
    ],
)
def test_copying_is_free_and_stopping_loses_the_rest(written, expected):
    costs = np.empty(6)
    EDITS.fill_costs(np.array(written, np.int64), [STOP], costs)
    assert costs == pytest.approx(expected)
