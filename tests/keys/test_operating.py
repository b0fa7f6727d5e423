import io
import json
import stat
import sys
from pathlib import Path

import pytest
from marking import SMOLLM

from pivotmark import Key, PivotmarkError, Sampler, Verifier, for_transformers, load_keys
from pivotmark.keys.current import CurrentKeys

VERSION_1 = Path(__file__).parents[1] / "data" / "format-1" / "key.json"


def saved(path, name=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    Key.new("alphabet:dna", name=name or path.name).save(path)


def names(keys):
    return sorted(key.name for key in keys)


def test_a_key_goes_through_a_secret_store(command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    made = command("key", "new", "--alphabet", "dna", "-o", "-")
    assert not list(tmp_path.iterdir())
    key = Key.from_json(made.out)
    assert key.name.startswith("key-")
    monkeypatch.setenv("PIVOTMARK_KEY", made.out)
    assert key.id in command("key", "show").out
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(made.out.encode())))
    assert Key.from_json(command("key", "retire", "-").out).status == "retired"


def test_the_variable_serves_only_without_the_option(
    command, key, marked_text, monkeypatch, tmp_path
):
    (text := tmp_path / "answer.txt").write_text(marked_text)
    assert "PIVOTMARK_KEY" in command("detect", text).err
    monkeypatch.setenv("PIVOTMARK_KEY", key.to_json())
    assert json.loads(command("detect", "--json", text).out)["verdict"] == "detected"
    Key.new(SMOLLM).save(other := tmp_path / "other.json")
    assert (
        json.loads(command("detect", "--key", other, "--json", text).out)["verdict"]
        == "not_detected"
    )


@pytest.mark.parametrize(("verb", "status"), [("retire", "retired"), ("revoke", "revoked")])
def test_a_key_out_of_use_verifies_and_does_not_mark(command, marked_text, tmp_path, verb, status):
    (path := tmp_path / "key.json").write_bytes(VERSION_1.read_bytes())
    path.chmod(0o640)
    assert command("key", verb, path).status == 0
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    key = Key.load(path)
    assert (key.status, list(key.dates)) == (status, [status])
    assert Verifier(key).check(marked_text).detected
    for mark in (Sampler, for_transformers):
        with pytest.raises(PivotmarkError, match=status):
            mark(key)
    for arguments in (("generate", "Hello"), ("rewrite", path), ("lab", "audit")):
        assert f"is {status}" in command(*arguments, "--key", path, "--model", SMOLLM).err


def test_a_retired_key_is_given_to_no_engine_and_a_revoked_one_stays_so():
    key = Key.new(SMOLLM, engine="vllm")
    with pytest.raises(PivotmarkError, match="retired"):
        key.with_status("retired").export("vllm")
    with pytest.raises(PivotmarkError, match="stays so"):
        key.with_status("revoked").with_status("retired")


def test_vllm_gets_its_secret_in_a_file(command, tmp_path):
    (key := Key.new(SMOLLM, engine="vllm")).save(path := tmp_path / "key.json")
    for _ in range(2):
        printed = command("key", "export", "vllm", path, "--key-file", tmp_path / "secret").out
        assert str(key.export("vllm")["key"]) not in printed
    assert stat.S_IMODE((tmp_path / "secret").stat().st_mode) == 0o600
    again = Key.from_engine("vllm", json.loads(printed), tokenizer=SMOLLM)
    assert again.export("vllm") == key.export("vllm")


def test_a_folder_yields_every_key_whatever_its_name(tmp_path, caplog):
    wanted = ["a.json", "OLD.JSON", "support.key", "bare", ".hidden", "2026/q1/b.json", "wide.txt"]
    for name in wanted:
        saved(tmp_path / name, name)
    (tmp_path / "wide.txt").write_text((tmp_path / "wide.txt").read_text(), "utf-16")
    (tmp_path / "README.md").write_text("Each file has a pivotmark_key field.")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "vllm.key").write_text("123")
    assert names(load_keys([tmp_path])) == sorted(wanted)
    assert "vllm.key" in caplog.text


@pytest.mark.parametrize("name", ["b.json", "b.key", "old/b.json"])
@pytest.mark.parametrize("length", [0, 5, 200])
def test_a_damaged_key_in_a_folder_is_an_error(tmp_path, name, length):
    saved(tmp_path / "a.json")
    saved(path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(PivotmarkError, match="damaged"):
        load_keys(tmp_path)


def test_a_backup_does_not_bring_back_a_revoked_key(key, tmp_path):
    key.save(tmp_path / "a.json")
    key.with_status("revoked").save(tmp_path / "b.json")
    key.save(tmp_path / "c.json.bak")
    assert [each.status for each in load_keys(tmp_path)] == ["revoked"]


def test_a_kubernetes_secret_is_followed_through_its_update(tmp_path):
    saved(tmp_path / "..2027_01" / "key", "first")
    (tmp_path / "..data").symlink_to("..2027_01")
    (tmp_path / "key").symlink_to("..data/key")
    current = CurrentKeys([tmp_path], names)
    saved(tmp_path / "..2027_02" / "key", "second")
    current.refresh()
    assert current.value == ["first"]
    (tmp_path / "..data_tmp").symlink_to("..2027_02")
    (tmp_path / "..data_tmp").replace(tmp_path / "..data")
    current.refresh()
    assert current.value == ["second"]


def test_a_broken_file_keeps_the_earlier_keys_and_is_told_once(tmp_path, caplog):
    saved(tmp_path / "a.json")
    current = CurrentKeys([tmp_path], names)
    (tmp_path / "b.json").write_text("{")
    current.refresh()
    current.refresh()
    assert (current.value, len(caplog.records)) == (["a.json"], 1)
    assert "b.json is damaged" in current.problem
    (tmp_path / "b.json").unlink()
    saved(tmp_path / "b.json")
    current.refresh()
    assert (current.value, current.problem) == (["a.json", "b.json"], None)


def test_every_kind_of_result_says_that_its_key_is_revoked(command, key, marked_text, tmp_path):
    key.with_status("revoked").save(path := tmp_path / "key.json")
    (text := tmp_path / "answer.txt").write_text(marked_text)
    detect = ("detect", "--key", path, text)
    assert json.loads(command(*detect, "--json").out)["key_status"] == "revoked"
    assert "key is revoked" in command(*detect, "--report", tmp_path / "report.html").out
    assert "key is revoked" in (tmp_path / "report.html").read_text()
