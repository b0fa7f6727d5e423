import json

import numpy as np
import pytest
from marking import SMOLLM

from pivotmark import Key, PivotmarkError, Sampler
from pivotmark.lab.experiments import run
from pivotmark.lab.frame.figures import where
from pivotmark.lab.material.cheap_writer import marking

SECRET = "5f" * 16
SMALL = {"answers": 300, "texts": 20, "wrong_keys": 4}


@pytest.mark.parametrize("width", [1, 2, 4])
def test_the_cheap_writer_chooses_the_stem_that_the_sampler_does(width):
    key, rng = (
        Key.new(settings={"secret": SECRET, "context_width": width}),
        np.random.default_rng(0),
    )
    words = [" a", " of", " the", " then", " harbour", " sails", " it", " quietly"]
    offers = key.unit.encode(words).ids[None]
    for _ in range(40):
        before, odds = "".join(rng.choice(words, rng.integers(1, 9))), rng.dirichlet([0.5] * 8)
        sequence = Sampler(key).start(rng, free_bits=0)
        sequence.append(before)
        cheap = marking(key, rng)(key.unit.encode([before]).ids[None], offers, odds[None])
        assert words[cheap[0]][:4] == sequence.choose(words, odds)[:4]


def test_the_cheap_writer_chooses_the_token_that_the_sampler_does():
    key, rng = Key.new(SMOLLM, settings={"secret": SECRET}), np.random.default_rng(0)
    rows, odds = rng.integers(40_000, size=(50, 6), dtype=np.uint32), rng.dirichlet([1] * 8, 50)
    offers = np.tile(np.arange(8, dtype=np.uint32), (50, 1))
    chosen = Sampler(key).sample(np.log(odds), rows)
    assert marking(key, rng)(rows, offers, odds).tolist() == list(chosen)


def test_a_narrow_context_is_learnt_and_the_users_secret_is_not_written(tmp_path):
    Key.new(settings={"secret": SECRET, "context_width": 4}).save(tmp_path / "key.json")
    results = run("forge", output=tmp_path / "out", key=tmp_path / "key.json", widths=1, **SMALL)

    def detected(key, text, long=False):
        (row,) = where(results.rows, key=key, text=text, answers=300, long=long, outcome="detected")
        assert row["control"] == "passed"
        return row["value"]

    narrow, own = "words, width 1", "words, width 4 (yours)"
    assert detected(narrow, "learnt, same model") > 0.8
    assert detected(narrow, "the same, under a wrong key", long=True) == 0
    assert detected(own, "learnt, other model") < 0.1
    assert detected(own, "true") > 0.8
    assert where(results.rows, key=own, text="insertion", outcome="passes")[0]["value"] < 0.3
    assert {"learning.png", "passing.png"} < {path.name for path in results.folder.iterdir()}
    assert not any(SECRET.encode() in path.read_bytes() for path in results.folder.iterdir())
    assert json.loads((results.folder / "settings.json").read_text())["answers"] == 300


def test_useless_settings_are_refused(tmp_path):
    Key.new(SMOLLM, "synthid").save(tmp_path / "key.json")
    (tmp_path / "short.txt").write_text("Too little prose to imitate. " * 20)
    for settings, message in (
        ({"key": tmp_path / "key.json"}, "Gumbel-max, not synthid"),
        ({"key": tmp_path / "key.json", "tokenizer": SMOLLM}, "not both"),
        ({"corpus": tmp_path / "short.txt"}, "at least 10,000 words"),
        ({"answers": 1_000_000}, "answers times tokens"),
        ({"tokens": 10}, "at least 20"),
        ({"widths": 17}, "from 1 to 16"),
    ):
        with pytest.raises(PivotmarkError, match=message):
            run("forge", output=tmp_path, **SMALL | settings)
