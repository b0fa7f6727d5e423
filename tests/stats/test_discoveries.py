import numpy as np
import pytest
from scipy.stats import false_discovery_control

from pivotmark.errors import PivotmarkError
from pivotmark.stats.discoveries import log10_qvalues


def test_qvalues_match_scipy_with_ties():
    pvalues = np.random.default_rng(0).random(300).repeat(2) ** 4
    assert 10 ** log10_qvalues(np.log10(pvalues)) == pytest.approx(false_discovery_control(pvalues))


def test_qvalues_stay_finite_where_pvalues_underflow():
    assert log10_qvalues([-5000.0] + [-0.1] * 9)[0] == pytest.approx(-4999.0)


def test_no_documents_have_no_qvalues():
    assert log10_qvalues([]).shape == (0,)


@pytest.mark.parametrize("bad", [[0.5], [float("nan")], [None], [[-1.0]]])
def test_what_is_no_list_of_log_pvalues_is_refused(bad):
    with pytest.raises(PivotmarkError, match="log10 p-values"):
        log10_qvalues(bad)


@pytest.mark.parametrize("copies", [1, 5])
@pytest.mark.parametrize("marked", [0, 20])
def test_false_discovery_rate_holds(copies, marked):
    rng = np.random.default_rng(1)
    fractions = []
    for _ in range(4000):
        unmarked = np.log10(rng.random(100 // copies)).repeat(copies)
        flagged = log10_qvalues(np.append(unmarked, np.full(marked, -6.0))) <= -1
        fractions.append(flagged[:100].sum() / max(1, flagged.sum()))
    assert 0.04 < np.mean(fractions) < 0.1 + 3 * np.std(fractions) / np.sqrt(4000)
