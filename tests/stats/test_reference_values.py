"""Every number in reference_values.json that a test, a tail or the theory should give."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from pivotmark import stats
from pivotmark.stats.laws import Binomial
from pivotmark.stats.laws.scores import gumbel_log_density
from pivotmark.stats.testing.fit.cells import chi2
from pivotmark.stats.testing.fit.distance import ks, ks_plus, kuiper
from pivotmark.stats.testing.fit.divergence import trgof

REFERENCE = json.loads((Path(__file__).parents[1] / "data/reference_values.json").read_text())
TAILS, EFFICIENCY = REFERENCE["tails"], REFERENCE["efficiency"]
SPECS = {
    "ind_half": "indicator",
    "ind_inv_e": f"indicator:threshold={1 / math.e}",
    "h_Delta": "optimal",
    "h_01": "optimal:delta=0.1",
    "anderson_darling": "ad",
    "cramer_von_mises": "cvm",
}


def rows(name):
    return pytest.mark.parametrize("row", TAILS[name]["rows"])


def close(expected, rtol):
    return pytest.approx(expected, rel=rtol, abs=0)


def pvalue_of_equal_pivots(row, pivot, spec):
    found = stats.test(np.full(row["n"], pivot), spec)
    assert found.statistic == pytest.approx(row["t"], abs=1e-8)
    return found.log10_pvalue


@pytest.mark.parametrize("array", REFERENCE["fixed_arrays"]["arrays"].values())
def test_fixed_arrays(array):
    results = {name: rows for name, rows in array["results"].items() if name != "e_process"}
    for name, expected in results.items():
        for row in expected if name == "trgof" else [expected]:
            params = {key: row[key] for key in row.keys() - {"t", "p"}}
            found = stats.test(array["y"], SPECS.get(name, name), **params)
            assert found.statistic == close(row["t"], 1e-6), (name, row)
            if "p" in row:
                assert 10**found.log10_pvalue == close(row["p"], 1e-6), (name, row)


@rows("ars")
def test_ars(row):
    pivot = -math.expm1(-row["t"] / row["n"])
    assert pvalue_of_equal_pivots(row, pivot, "ars") == close(row["log10_p"], 1e-9)


@rows("log")
def test_log(row):
    pivot = math.exp(row["t"] / row["n"])
    assert pvalue_of_equal_pivots(row, pivot, "log") == close(row["log10_p"], 1e-9)


@rows("binomial")
def test_binomial(row):
    tail = Binomial(1, row["gamma"]).log_tail(np.array([row["t"]], float), np.array([0, row["n"]]))
    assert tail[0] / math.log(10) == close(row["log10_p"], 1e-9)
    found = stats.test(np.arange(row["n"]) < row["t"], "indicator", threshold=1 - row["gamma"])
    assert found.log10_pvalue == close(row["log10_p"], 1e-9)


@rows("h_Delta")
def test_optimal(row):
    grid = np.linspace(0.01, 1, 2_000_000)
    pivot = np.interp(row["t"] / row["n"], gumbel_log_density(grid, row["Delta"]), grid)
    found = pvalue_of_equal_pivots(row, pivot, f"optimal:delta={row['Delta']}")
    assert 10**found == close(row["p"], 1e-6)


@rows("inverse_neg_d")
def test_neg_d(row):
    pivot = (1 + row["t"] / row["n"]) ** 2
    assert 10 ** pvalue_of_equal_pivots(row, pivot, "neg_d") == close(row["p"], 1e-6)


@rows("ks")
def test_ks(row):
    assert math.exp(ks_plus.log_tail(row["n"], row["t"])) == close(row["p_one_sided"], 1e-8)
    assert math.exp(ks.log_tail(row["n"], row["t"])) == close(row["p"], 1e-8)


@rows("kuiper")
def test_kuiper(row):
    assert math.exp(kuiper.log_tail(row["n"], row["t"])) == close(row["p"], 1e-8)


@rows("trgof")
def test_trgof(row):
    tail = trgof.log_tail(row["n"], row["t"], s=row["s"], c=row["c"])
    assert math.exp(tail) == close(row["p"], 1e-6)


@pytest.mark.parametrize("row", TAILS["trgof"]["critical_values_alpha_001"])
def test_trgof_critical_values(row):
    assert math.exp(trgof.log_tail(row["n"], row["t"], s=row["s"])) == close(0.01, 1e-6)


@rows("chi2")
def test_chi2(row):
    assert math.exp(chi2.log_tail(row["n"], row["t"], cells=row["cells"])) == close(row["p"], 1e-7)


@pytest.mark.parametrize("row", EFFICIENCY["rows"])
def test_efficiency(row):
    for name in row.keys() - {"eps", "Delta"}:
        rate = stats.efficiency(SPECS.get(name, name), row["Delta"], row["eps"])
        assert rate == close(row[name], 1e-6), name


@pytest.mark.parametrize("row", EFFICIENCY["inverse_transform_neg_d"]["rows"])
def test_efficiency_of_neg_d(row):
    assert stats.efficiency("neg_d", row["Delta"]) == close(row["rate"], 1e-6)


def test_ars_and_log_cross():
    delta = EFFICIENCY["ars_log_crossover_Delta"]
    assert stats.efficiency("ars", delta) == close(stats.efficiency("log", delta), 1e-6)


def test_two_classes_share_one_tilt():
    expected = EFFICIENCY["two_classes"]["true_rate"]
    assert stats.efficiency("ars", [0.01, 0.7]) == close(expected, 1e-6)
