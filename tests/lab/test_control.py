import numpy as np
import pytest
from marking import numbered_key

from pivotmark import PivotmarkError
from pivotmark.lab.frame.bench import Bench
from pivotmark.lab.frame.contenders import contenders
from pivotmark.lab.frame.control import Control, judged
from pivotmark.lab.frame.figures import where
from pivotmark.lab.material.scoring import with_repeats
from pivotmark.units.batch import TokenBatch


@pytest.fixture(scope="module")
def control(tmp_path_factory):
    return Control(Bench(tmp_path_factory.mktemp("lab")), (), keys=128)


def failed(rows):
    return bool(where(list(rows), control="failed"))


def test_a_test_passes_until_it_counts_repeats(control):
    tests = contenders(["ars"], [])
    assert not failed(control.of_tests(tests, control.evidence()))
    assert failed(control.of_tests(tests, control.evidence(repeats=True)))


@pytest.mark.parametrize("shared", [False, True], ids=["independent", "one luck for each key"])
def test_a_sound_contender_is_not_failed_by_chance(control, shared):
    rng = np.random.default_rng(0)
    for _ in range(300):
        pvalues = rng.random(128).repeat(12) if shared else rng.random(128 * 12)
        assert not failed(control.of_pvalues({}, np.log(pvalues)))


@pytest.mark.parametrize(("level", "rate"), [(0.01, 0.06), (1e-4, 0.02)])
def test_it_catches_what_the_manual_says(control, level, rate):
    rng, in_code = np.random.default_rng(0), np.tile(np.repeat([0, 1, 0], 4), 128)
    runs = [control.rows({}, rng.random(1536) < rate * in_code, level) for _ in range(100)]
    assert np.mean([failed(rows) for rows in runs]) > 0.9


@pytest.mark.parametrize(("test", "others"), [("auto", "failed"), ("own mine", "passed")])
def test_a_library_tests_failure_is_its_schemes(control, test, others):
    contenders = [{"scheme": s, "test": t} for s in "ab" for t in (test, "log")]
    alarms = [
        row for n, c in enumerate(contenders) for row in control.rows(c, [n == 0] * 1536, 0.01)
    ]
    outcomes = [row["control"] for row in judged(contenders, alarms)]
    assert outcomes == ["failed", others, "passed", "passed"]


def test_your_text_joins_it(tmp_path):
    (tmp_path / "essay.txt").write_text("A sentence of my own. " * 10)
    (tmp_path / "note.txt").write_text("Too short.")
    texts = Control(Bench(tmp_path), [str(tmp_path / "essay.txt")], keys=2, each=1).texts
    assert [own[-1] for own in texts] == ["A sentence of my own. " * 10] * 2
    with pytest.raises(PivotmarkError, match="no human text"):
        Control(Bench(tmp_path), [str(tmp_path / "note.txt")], keys=2)


def test_repeats_can_be_kept():
    key, batch = numbered_key(0), TokenBatch.of([[1, 2, 3] * 5, [], [7] * 6])
    kept, dropped = with_repeats(key, batch), key.scheme.evidence(batch)
    assert (kept.counts.tolist(), dropped.counts.tolist()) == ([11, 0, 2], [3, 0, 1])
    assert set(kept.pivots) == set(dropped.pivots)
