import json
import pickle
import stat
import traceback
from pathlib import Path

import pytest
from marking import SMOLLM

from pivotmark import Key, PivotmarkError, Sampler, Verifier

SECRET = "000102030405060708090a0b0c0d0e0f"


def test_a_saved_key_is_private_and_verifies_the_same(key, marked_text, tmp_path):
    key.save(path := tmp_path / "key.json")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    expected = Verifier(key).check(marked_text)
    assert Verifier(Key.load(path)).check(marked_text) == expected
    assert Verifier(pickle.loads(pickle.dumps(key))).check(marked_text) == expected


def test_a_key_is_never_written_over_a_file_or_through_a_link(key, tmp_path):
    (taken := tmp_path / "taken").write_text("precious")
    (link := tmp_path / "link").symlink_to(tmp_path / "elsewhere")
    for path in (taken, link):
        with pytest.raises(PivotmarkError, match="exists"):
            key.save(path)
    assert taken.read_text() == "precious"
    assert not (tmp_path / "elsewhere").exists()


def test_ids_are_random_and_secrets_fresh(marked_text):
    twins = [Key.new(SMOLLM, settings={"secret": SECRET}) for _ in range(2)]
    assert twins[0].id != twins[1].id
    pivots = [Verifier(Key.new(SMOLLM)).evidence([marked_text]).pivots for _ in range(2)]
    assert (pivots[0] != pivots[1]).all()


def test_nothing_shown_holds_the_secret(key, marked_text):
    verifier = Verifier(key)
    shown = [
        key,
        vars(key),
        key.describe(),
        vars(verifier),
        vars(Sampler(key)),
        verifier.check(marked_text),
    ]
    assert SECRET not in repr(shown)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_key_saved_again_by_an_editor_loads(key, key_path, tmp_path, encoding):
    (path := tmp_path / "key.json").write_text(key_path.read_text(), encoding, newline="\r\n")
    assert Key.load(path).id == key.id


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "not valid JSON"),
        (lambda text: text[: text.index(SECRET) + 40], "not valid JSON"),
        (lambda text: "[1]", "not a JSON object"),
        (lambda text: json.dumps({"key": SECRET}), "key import"),
        (lambda text: text.replace(SECRET, SECRET[:-1] + "e"), "were changed"),
        (lambda text: text.replace('"context_width": 4', '"context_width": 3'), "were changed"),
        (lambda text: text.replace('"pivotmark_key": 2', '"pivotmark_key": 3'), "upgrade"),
        (lambda text: text.replace('"unit"', '"units"'), "missing or unknown"),
        (lambda text: text.replace('"test-key"', "5"), "malformed"),
    ],
)
def test_damage_is_named_without_quoting_the_file(key_path, tmp_path, damage, cause):
    (path := tmp_path / "key.json").write_text(damage(key_path.read_text()))
    with pytest.raises(PivotmarkError, match=cause) as caught:
        Key.load(path)
    assert SECRET[:20] not in "".join(traceback.format_exception(caught.value))


def test_a_stored_key_of_version_2_opens_whole(marked_text):
    path = Path(__file__).parents[1] / "data" / "format-2" / "key.json"
    key = Key.load(path)
    assert json.loads(key.to_json()) == json.loads(path.read_text())
    assert Verifier(key).check(marked_text).detected
