import math

import numpy as np
import pytest

from pivotmark import PivotmarkError
from pivotmark.lab.experiments import boundary, efficiency, passages, share
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.frame.contenders import OwnScore, evidence_of
from pivotmark.lab.frame.figures import where


def surprisal(y):
    return -np.log1p(-y)


def values(rows, **labels):
    return [row["value"] for row in where(rows, **labels)]


@pytest.mark.parametrize(
    ("function", "least"),
    [(np.sqrt, 0.8), (surprisal, 0.8), (lambda y: y > 0.9, 0.3), (lambda y: (1 - y) ** -0.3, 0)],
)
def test_its_pvalues_hold_on_unmarked_text(function, least):
    texts = np.random.default_rng(0).random((40_000, 40))
    log_pvalues = OwnScore(function).test(evidence_of(list(texts))).log_pvalue
    for level in (0.05, 0.01):
        assert least * level <= np.mean(log_pvalues <= math.log(level)) <= 1.15 * level


@pytest.mark.parametrize(
    ("experiment", "settings", "label", "twin", "error"),
    [
        (
            efficiency,
            {"tests": ("ars",), "grid": 4, "trials": 200, "tokens": 30},
            "test",
            "ars",
            0.06,
        ),
        (boundary, {"tests": ("ars",), "grid": 4, "trials": 9, "tokens": 99}, "test", "ars", 1e-9),
        (passages, {"texts": 4, "trials": 4}, "method", "aol untested", 0.01),
        (share, {"texts": 20, "tokens": 500}, "estimator", "optimal", 0.02),
    ],
)
def test_it_joins_a_comparison(tmp_path, experiment, settings, label, twin, error):
    rows = experiment.measure(Bench(tmp_path), experiment.Settings(scores=[surprisal], **settings))
    own = values(rows, **{label: "own surprisal"})
    assert own
    assert own == pytest.approx(values(rows, **{label: twin}), abs=error)


def test_an_edited_file_is_never_answered_from_the_cache(tmp_path):
    path, found = tmp_path / "mine.py", []
    settings = boundary.Settings(("ars",), [f"{path}:mine"], grid=4, trials=9, tokens=99)
    for body in ("y", "y**50"):
        path.write_text(f"def mine(y):\n    return {body}\n")
        found.append(values(boundary.measure(Bench(tmp_path), settings), test="own mine"))
    assert found[0] != found[1]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("mine", "FILE.py:FUNCTION"),
        ("nowhere.py:mine", "cannot load"),
        (f"{__file__}:absent", "defines no function"),
        (math.log, "array of pivots"),
        (np.sum, "as many numbers"),
        (lambda y: np.log(y - 0.5), "finite"),
        (np.negative, "rise"),
        (np.ones_like, "rise"),
    ],
)
def test_a_bad_score_is_named(given, cause):
    with pytest.raises(PivotmarkError, match=cause):
        OwnScore(given)
