"""The key file (docs/formats.md)."""

import hashlib
import json
import os
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from pivotmark.errors import PivotmarkError
from pivotmark.files import writing, written_whole
from pivotmark.keys.secrecy import holds_key_contents, without_secret_like
from pivotmark.units.vocabulary import Vocabulary

MARKER = "pivotmark_key"  # the field that holds the file's version
MOST_BYTES = 8 << 20  # room for the largest SynthID table
_FILE_VERSION = 2
_FORMAT_VERSION = 1
_SALT = re.compile("[0-9a-f]{64}")

Status = Literal["active", "retired", "revoked"]

_PINNED = {"name": str, "fingerprint": str, "size": int}
# What a key records of each kind of unit, beside its `kind`.
_UNIT_FIELDS: dict[str, dict[str, Any]] = {
    "tokens": _PINNED | {"revision": str | None},
    "letters": _PINNED,
    "words": {},
    "sentences": {"name": str, "revision": str | None, "fingerprint": str},
}
_WHEREABOUTS = ("name", "revision")  # where a unit's files are found; the owner may edit these


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    name: str
    id: str
    status: Status = "active"
    dates: dict[str, str] = field(default_factory=dict)  # created, retired, revoked
    scheme: str
    format: str
    format_version: int = _FORMAT_VERSION
    settings: dict[str, Any]
    secret: dict[str, Any] = field(repr=False)
    device: str | None
    unit: dict[str, Any]
    commitment_salt: str | None = field(default=None, repr=False)  # as secret as the secret

    @property
    def vocabulary(self) -> Vocabulary | None:
        if self.unit["kind"] not in ("tokens", "letters"):
            return None
        return Vocabulary(**{name: value for name, value in self.unit.items() if name != "kind"})

    @property
    def pinned_unit(self) -> dict[str, Any]:
        """The unit, without where its files are found."""
        return {name: value for name, value in self.unit.items() if name not in _WHEREABOUTS}

    def checksum(self, version: int = _FILE_VERSION) -> str:
        """Over all that decides the numbers: a slip there would read as "not detected"."""
        parts = [self.scheme, self.format, self.settings, self.secret, self.device]
        if version > 1:
            parts.append(self.pinned_unit)
        if self.commitment_salt is not None:
            parts.append(self.commitment_salt)
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def unit_of(vocabulary: Vocabulary) -> dict[str, Any]:
    """How a key records the tokens or letters of `vocabulary`."""
    kind = "letters" if vocabulary.letters else "tokens"
    return {"kind": kind} | {name: getattr(vocabulary, name) for name in _UNIT_FIELDS[kind]}


def read_bytes(path: Path, what: str) -> bytes:
    """A small file that holds a secret."""
    if holds_key_contents(str(path)):
        raise PivotmarkError(
            "a file's name is needed, and this is its contents; `from_json` takes those"
        )
    try:
        with path.open("rb") as file:
            return file.read(MOST_BYTES + 1)
    except OSError as error:
        raise PivotmarkError(f"cannot read {without_secret_like(what)}: {error.strerror}") from None


def from_environment(variable: str, noun: str) -> str:
    """The contents of a key's or a signer's file, as a secret store hands them in."""
    if not (content := os.environ.get(variable, "").strip()):
        raise PivotmarkError(
            f"no {noun}: give --{noun} FILE, or put a {noun} file's contents in {variable}"
        )
    if "{" not in content:
        raise PivotmarkError(f"{variable} takes a {noun} file's contents; --{noun}, its name")
    return content


def json_object(data: str | bytes, what: str) -> dict[str, Any]:
    """JSON that holds a secret: no error quotes it or chains to one that does."""
    try:
        content = json.loads(data.removeprefix("\ufeff") if isinstance(data, str) else data)
        cause = "it is not a JSON object"
    except json.JSONDecodeError as error:
        content, cause = None, f"it is not valid JSON (line {error.lineno}, column {error.colno})"
    except (ValueError, RecursionError):
        content, cause = None, "it is not JSON text"
    if not isinstance(content, dict):
        raise PivotmarkError(f"{what} is damaged: {cause}")
    return content


def parse(data: str | bytes, what: str) -> Record:
    """The record in a key file of any version. Errors call the file `what`."""
    content = json_object(data, what)
    if MARKER not in content:
        raise PivotmarkError(
            f"{what} is not a pivotmark key; `pivotmark key import` makes one of engine settings"
        )
    version, checksum = content.pop(MARKER), content.pop("checksum", None)
    too_new = PivotmarkError(f"{what} has a version that this pivotmark does not know; upgrade")
    if version not in (1, 2) or content.get("format_version", _FORMAT_VERSION) != _FORMAT_VERSION:
        raise too_new
    try:
        if version == 1:
            content["unit"] = unit_of(Vocabulary(**content.pop("tokenizer")))
        record = Record(**content)
        if record.unit["kind"] not in _UNIT_FIELDS:
            raise too_new
    except (TypeError, KeyError, AttributeError):
        raise PivotmarkError(f"{what} is damaged: a field is missing or unknown") from None
    if not _well_formed(record):
        raise PivotmarkError(
            f"{what} is damaged: its name, id, status, dates, unit or salt is malformed"
        )
    if checksum != record.checksum(version):
        raise PivotmarkError(
            f"{what} is damaged: its secret or settings were changed; restore a backup"
        )
    return record


def to_json(record: Record) -> str:
    content = {MARKER: _FILE_VERSION, **asdict(record), "checksum": record.checksum()}
    if record.commitment_salt is None:
        del content["commitment_salt"]
    return json.dumps(content, indent=2) + "\n"


def write(path: Path, record: Record) -> None:
    write_secret(path, to_json(record).encode())


def write_secret(path: Path, data: bytes, noun: str = "key") -> None:
    with writing(f"the {noun} {path}"):
        try:
            with written_whole(path, private=True, replace=False) as draft:
                draft.write_bytes(data)
        except FileExistsError:
            raise PivotmarkError(
                f"{path} exists, and a {noun} is never written over a file"
            ) from None


def _well_formed(record: Record) -> bool:
    fields = {"kind": str, **_UNIT_FIELDS[record.unit["kind"]]}
    return (
        record.status in get_args(Status)
        and isinstance(record.dates, dict)
        and all(isinstance(text, str) for text in (record.name, record.id, *record.dates.values()))
        and (record.commitment_salt is None or bool(_SALT.fullmatch(str(record.commitment_salt))))
        and record.unit.keys() <= fields.keys()
        and all(isinstance(record.unit.get(name), kind) for name, kind in fields.items())
    )
