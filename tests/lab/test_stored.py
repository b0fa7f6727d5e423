import numpy as np
import pytest

from pivotmark import PivotmarkError
from pivotmark.lab.experiments import run
from pivotmark.lab.frame.figures import where


def value(rows, **labels):
    (row,) = where(rows, **labels)
    return row["value"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("pivots"), np.random.default_rng(0)
    y, new = rng.random((300, 100)) ** 0.2, np.ones((300, 100), bool)
    np.savez(folder / "detect_gumbel_opt1.3b_t1", y=y, first_pair=new)
    loops = np.tile(rng.random((60, 10)), 10)
    np.savez(folder / "detect_gumbel_loops", y=loops, first_pair=new[:60] & (np.arange(100) < 10))
    kept = rng.random((30, 2, 100)) < [[0.8], [0.02]]
    edited = np.where(kept, y[:30, None], rng.random(kept.shape))
    arrays = {"watermarked": kept, "first_pair": np.ones_like(kept), "n_edits": [25, 250]}
    np.savez(folder / "proportion_sub_opt1.3b_t1", y=edited, **arrays)
    green = rng.random((5, 300)) < np.repeat([0.25, 0.9, 0.25], 100)
    np.savez(folder / "locate_redgreen_toy", green=green, spans=[[100, 200]])
    return folder


def test_loops_are_detected_under_any_key_until_repeats_are_dropped(folder, tmp_path):
    rows = run(
        "power", "paper", tmp_path, wrong_keys=4, pivots=folder, tests=["chi2"], texts=60
    ).rows
    loops, marked = (where(rows, source=f"gumbel {name}") for name in ("loops", "opt1.3b t1"))
    for key in ("right", "wrong"):
        assert value(loops, repeats="dropped", key=key) < 0.1
        assert value(loops, repeats="kept", key=key) > 0.9
    assert (
        value(marked, repeats="kept", key="wrong")
        < 0.1
        < value(marked, repeats="kept", key="right")
    )


def test_edits_share_and_passages_read_them(folder, tmp_path):
    rows = run(
        "edits", "paper", tmp_path, wrong_keys=4, pivots=folder, tests=["ars"], texts=30
    ).rows
    assert value(rows, test="ars", edit="sub", share=0.05) == 1
    assert value(rows, test="ars", edit="sub", share=0.5) < 0.2
    rows = run("share", output=tmp_path, wrong_keys=4, pivots=folder).rows
    assert value(rows, scope="pooled", sample="sub opt1.3b t1", estimator="optimal") < 0.03
    rows = run("passages", output=tmp_path, wrong_keys=4, pivots=folder, trials=4).rows
    assert value(rows, sample="redgreen toy", method="auto") > 0.85


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        (None, "not a sound"),
        ({"x": [[0.5]]}, "no array y"),
        ({"y": [[1.5]]}, "must lie in"),
        ({"y": [0.5]}, "a row per text"),
        ({"y": [[0.5]]}, "no array 'first_pair'"),
    ],
)
def test_a_bad_file_is_named(tmp_path, arrays, cause):
    path = tmp_path / "detect_bad.npz"
    np.savez(path, **arrays) if arrays else path.write_text("no archive")
    with pytest.raises(PivotmarkError, match=f"detect_bad.*{cause}"):
        run("power", output=tmp_path, wrong_keys=4, pivots=tmp_path)
