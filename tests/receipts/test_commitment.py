import dataclasses
import hashlib
import io
import json
import shutil
from pathlib import Path

import pytest

from pivotmark import Key, PivotmarkError, Verifier, load_keys
from pivotmark.keys.commitment import commitment_of

DATA = Path(__file__).parents[1] / "data"
GOLDEN = "81e382106fc5c6d56f3e8c453fcf311fb1491c5f3b8b5412cb026fca5912e00f"


def test_the_golden_commitment_follows_the_specification():
    message = (
        f"pivotmark commitment 1\n{bytes(range(32)).hex()}\n"
        '{"device":null,"format":"native","format_version":1,"scheme":"gumbel",'
        '"secret":{"secret":"000102030405060708090a0b0c0d0e0f"},'
        '"settings":{"context_width":2},"unit":{"kind":"words"}}'
    )
    assert hashlib.sha256(message.encode()).hexdigest() == GOLDEN
    assert Key.load(DATA / "receipt-1/key.json").commitment == GOLDEN


def test_it_binds_all_that_decides_the_numbers_and_nothing_else(key):
    record = key._record
    deciding = {
        "scheme": "inverse",
        "format": "vllm",
        "format_version": 2,
        "settings": {"context_width": 3},
        "secret": {"secret": "f" * 32},
        "device": "cuda",
        "unit": record.unit | {"fingerprint": "0" * 64},
        "commitment_salt": "0" * 64,
    }
    labels = {"name": "other", "id": "other", "status": "retired", "dates": {}}
    assert deciding.keys() | labels.keys() == {field.name for field in dataclasses.fields(record)}
    for name, value in deciding.items():
        assert commitment_of(dataclasses.replace(record, **{name: value})) != key.commitment, name
    moved = record.unit | {"name": "elsewhere", "revision": None}
    assert commitment_of(dataclasses.replace(record, **labels, unit=moved)) == key.commitment


def test_the_salt_is_fresh_secret_and_checked():
    one, other = (Key.new(settings={"secret": "0" * 32}) for _ in range(2))
    assert one.commitment != other.commitment
    salt = json.loads(one.to_json())["commitment_salt"]
    assert salt not in f"{one!r} {one._record!r} {one.describe()} {Verifier(one).guard.name(salt)}"
    with pytest.raises(PivotmarkError, match="damaged"):
        Key.from_json(one.to_json().replace(salt, salt[::-1]))


def test_a_version_1_key_gains_one_and_opens_it_to_an_auditor(command, tmp_path):
    path, backup = (shutil.copy(DATA / "format-1/key.json", tmp_path / f"{n}.json") for n in "ba")
    assert Key.load(path).commitment is None
    first, again = (command("key", "commit", path) for _ in range(2))
    key = Key.load(path)
    assert first.out == again.out == f"{key.commitment}\n"
    assert dataclasses.replace(key._record, commitment_salt=None) == Key.load(backup)._record
    assert [each.commitment for each in load_keys(tmp_path)] == [key.commitment]
    assert command("key", "commit", path, "--check", key.commitment.upper()).status == 0
    assert command("key", "commit", path, "--check", GOLDEN).status == 1
    assert command("key", "commit", backup, "--check", key.commitment).status == 1
    assert Key.load(backup).commitment is None


def test_a_key_in_a_secret_store_gains_one_through_a_pipe(command, monkeypatch):
    stored = (DATA / "format-1/key.json").read_text()
    monkeypatch.setenv("PIVOTMARK_KEY", stored)
    refused = command("key", "commit")
    assert (refused.status, refused.out) == (2, "")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stored.encode())))
    piped = command("key", "commit", "-")
    assert Key.from_json(piped.out).commitment in piped.err
