import json
from pathlib import Path

import numpy as np
import pytest
from marking import numbered_key
from scipy.stats import ks_2samp
from typer.testing import CliRunner

from pivotmark import Sampler
from pivotmark.cli.lab import lab_app
from pivotmark.lab.experiments import run
from pivotmark.lab.frame.contenders import Contender, evidence_of
from pivotmark.lab.frame.figures import where
from pivotmark.lab.material import simulated
from pivotmark.units.batch import TokenBatch

REFERENCE = json.loads((Path(__file__).parents[1] / "data/reference_values.json").read_text())


def value(rows, **labels):
    (row,) = where(rows, **labels)
    return row["value"]


@pytest.mark.parametrize("scheme", ["gumbel", "inverse"])
def test_simulated_pivots_have_the_real_samplers_law(scheme):
    key, rng = numbered_key(0, scheme), np.random.default_rng(0)
    contexts = rng.integers(40_000, size=(4000, 4))
    tokens = Sampler(key).sample(np.log([[0.6, 0.1, 0.1, 0.1, 0.1]] * 4000), contexts)
    real = key.scheme.evidence(TokenBatch.of(np.column_stack([contexts, tokens]))).pivots
    assert ks_2samp(real, getattr(simulated, scheme)(rng, 40_000, 0.4, 5)).pvalue > 0.01
    assert ks_2samp(real, getattr(simulated, scheme)(rng, 40_000, 0.25, 5)).pvalue < 0.01


@pytest.mark.parametrize("name", ["log", "indicator", "optimal:delta=0.3", "neg_d", "trgof:s=1"])
def test_the_shortcut_rejects_the_texts_that_the_pvalues_do(name):
    texts, contender = np.random.default_rng(0).random((60, 30)) ** 0.75, Contender.named(name)
    rejected = contender.test(evidence_of(list(texts))).log_pvalue <= np.log(0.05)
    assert 0 < rejected.mean() < 1
    assert contender.rejected_share(texts, 0.05) == pytest.approx(rejected.mean())


def test_efficiency_matches_the_theory(tmp_path):
    rows, theory = run("efficiency", output=tmp_path, wrong_keys=4).rows, REFERENCE["efficiency"]
    assert value(rows, measure="crossover") == pytest.approx(theory["ars_log_crossover_Delta"])
    columns = {"ars": "ars", "log": "log", "indicator": "ind_half", "optimal": "h_Delta"}
    for known in (row for row in theory["rows"] if row["Delta"] >= 0.1 and row["eps"] >= 0.5):
        for test, column in (columns | {"best": "best"}).items():
            found = value(rows, test=test, Delta=known["Delta"], share=known["eps"])
            assert found == pytest.approx(known[column], rel=1e-6)
    alarms = [row["value"] for row in where(rows, measure="type I", tokens=100)]
    assert np.mean(alarms) == pytest.approx(0.05, abs=0.03)
    misses = where(rows, measure="type II", scheme="gumbel", Delta=0.1, tokens=100)
    assert value(misses, test="optimal") < 0.05 < 0.3 < value(misses, test="log")


def test_trgof_reaches_where_sums_do_not(tmp_path):
    rows = run("boundary", output=tmp_path, wrong_keys=4).rows

    def errors(test, low, high):
        cells = where(rows, measure="errors", test=test)
        return np.mean([r["value"] for r in cells if low < r["q"] + 2 * r["p"] < high])

    assert errors("trgof:c=1e-06", 0, 0.5) < 0.05 < 0.7 < errors("trgof:c=1e-06", 1.5, 3)
    assert errors("trgof:c=1e-06", 0.6, 1) < errors("log", 0.6, 1) - 0.1


def test_share_estimators_rank_as_published(tmp_path):
    errors = where(run("share", output=tmp_path, wrong_keys=4).rows, scope="per text")
    assert value(errors, estimator="optimal") < value(errors, estimator="refined") < 0.25


def test_locators_find_the_passages_and_testing_them_cuts_alarms(tmp_path):
    rows = run("passages", output=tmp_path, wrong_keys=4).rows
    for method in ("auto", "wiser"):
        assert value(rows, measure="overlap", method=method) > 0.85
        assert value(rows, measure="alarms", method=method) <= 0.2
    assert value(rows, measure="alarms", method="seedbs untested") > value(
        rows, measure="alarms", method="seedbs"
    )


def test_the_command_writes_a_table_and_a_chart(tmp_path):
    done = CliRunner().invoke(lab_app, ["share", "--texts", "4", "-o", str(tmp_path)])
    folder = tmp_path / "share-1"
    assert (folder / "summary.txt").read_text() in done.stdout
    assert json.loads((folder / "settings.json").read_text())["texts"] == 4
    assert (folder / "table.csv").read_text().startswith("scope,sample,estimator,control,value")
    assert (folder / "share.png").read_bytes().startswith(b"\x89PNG")
