import csv

import numpy as np
import pytest
from scipy.stats import binomtest

from pivotmark import PivotmarkError
from pivotmark.lab import experiments
from pivotmark.lab.experiments import boundary
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.frame.figures import figure, rate, write_csv
from pivotmark.lab.material.texts import read_prompts

SMALL = {"tests": ["ars", "log"], "grid": 4, "trials": 6, "tokens": 50}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def interrupt(*args):
    raise KeyboardInterrupt


def test_an_interrupted_run_resumes_and_matches_an_unbroken_one(tmp_path, monkeypatch):
    whole = experiments.run("boundary", output=tmp_path / "whole", wrong_keys=4, **SMALL)
    least_errors, calls = boundary._least_errors, []

    def counted(*args):
        calls.append(None)
        return interrupt() if len(calls) == 14 else least_errors(*args)

    monkeypatch.setattr(boundary, "_least_errors", counted)
    with pytest.raises(KeyboardInterrupt):
        experiments.run("boundary", output=tmp_path / "broken", wrong_keys=4, **SMALL)
    assert not list((tmp_path / "broken").glob("boundary*"))
    assert (
        experiments.run("boundary", output=tmp_path / "broken", wrong_keys=4, **SMALL).rows
        == whole.rows
    )
    assert len(calls) == 14 + 2 * 4 * 4 - 12  # three lines of four were finished


@pytest.mark.parametrize("change", [{"seed": 1}, {"trials": 7}, {"tokens": 60}, {"grid": 5}])
def test_other_settings_reuse_nothing(tmp_path, change):
    def measured(folder, seed=0, **settings):
        return boundary.measure(Bench(tmp_path / folder, seed), boundary.Settings(**settings))

    first, after = measured("used", **SMALL), measured("used", **SMALL | change)
    assert after == measured("fresh", **SMALL | change) != first


def test_a_damaged_cell_is_computed_again(tmp_path):
    bench = Bench(tmp_path)
    assert bench.cell(["a"], lambda: [1]) == bench.cell(["a"], interrupt) == [1]
    (path,) = (tmp_path / "cache").iterdir()
    path.write_text("[1")
    assert bench.cell(["a"], lambda: [2]) == [2]


def test_results_appear_whole_and_are_never_replaced(tmp_path):
    bench = Bench(tmp_path)
    first = bench.publish("run", lambda folder: (folder / "table").write_text("first"))
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        bench.publish("run", lambda folder: interrupt((folder / "table").write_text("half")))
    assert contents(tmp_path) == before
    second = bench.publish("run", lambda folder: (folder / "table").write_text("second"))
    assert [(run / "table").read_text() for run in (first, second)] == ["first", "second"]


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("boundry", {}, "did you mean 'boundary'"),
        ("boundary", {"size": "papr"}, "did you mean 'paper'"),
        ("boundary", {"trails": 5}, "did you mean 'trials'"),
        ("boundary", {"tests": ["ars", "trgoff"]}, "did you mean 'trgof'"),
        ("boundary", {"tests": []}, "at least one"),
        ("boundary", {"tests": "count"}, "pivots alone"),
        ("boundary", {"grid": 4.5}, "whole number"),
        ("boundary", {"seed": -1}, "seed"),
        ("efficiency", {"trials": 100_000, "tokens": 100_000}, "at most"),
        ("power", {"temperatures": [0]}, "temperatures"),
        ("power", {"pivots": "nowhere"}, "found no detect_"),
        ("power", {"pivots": ".", "schemes": ["gumbel"]}, "leave out schemes"),
        ("power", {"models": ["./nowhere"]}, "does not exist"),
        ("edits", {"prompts": "nowhere.txt"}, "cannot be read"),
        ("audit", {}, "needs a key"),
    ],
)
def test_a_mistyped_run_names_the_cause_and_writes_nothing(tmp_path, name, settings, cause):
    with pytest.raises(PivotmarkError, match=cause):
        experiments.run(name, output=tmp_path, **settings)
    assert not contents(tmp_path)


def test_an_output_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(PivotmarkError, match="cannot write to"):
        experiments.run("boundary", output=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_rates_have_wilsons_interval(hits):
    found, expected = rate(hits / 20, 20), binomtest(hits, 20).proportion_ci(method="wilson")
    np.testing.assert_allclose([found["low"], found["high"]], expected, atol=1e-12)


def test_a_name_is_no_formula_in_the_table(tmp_path):
    write_csv([{"source": "=1+1", **figure(-1)}], tmp_path / "table.csv")
    rows = list(csv.reader((tmp_path / "table.csv").read_text().splitlines()))
    assert rows[1][:2] == ["'=1+1", "-1.0"]


def test_prompts_are_read_from_a_column_of_that_name(tmp_path):
    path = tmp_path / "prompts.jsonl"
    for column in ("prompt", "text"):
        path.write_text(f'{{"{column}": "Tell a story."}}\n')
        assert read_prompts(str(path)) == ["Tell a story."]
    path.write_text('{"question": "Why?"}\n')
    with pytest.raises(PivotmarkError, match=r"'question'.*call it 'prompt'"):
        read_prompts(str(path))
