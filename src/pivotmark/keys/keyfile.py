"""The key file on disk (docs/formats.md)."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pivotmark.errors import PivotmarkError
from pivotmark.units.vocabulary import Vocabulary

_FILE_VERSION = 1
_FORMAT_VERSION = 1
_MOST_BYTES = 8 << 20  # room for the largest SynthID table


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    name: str
    id: str
    scheme: str
    format: str
    format_version: int = _FORMAT_VERSION
    settings: dict[str, Any]
    secret: dict[str, Any] = field(repr=False)
    device: str | None
    tokenizer: Vocabulary

    def checksum(self) -> str:
        """Over all that decides the numbers: a slip there would read as "not detected"."""
        parts = [self.scheme, self.format, self.settings, self.secret, self.device]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def read_json(path: Path, what: str) -> dict[str, Any]:
    """A small JSON object that holds a secret: no error quotes it or chains to one that does."""
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise PivotmarkError(f"cannot read the {what} {path}: {error.strerror}") from None
    try:
        content, cause = json.loads(data), "it is not a JSON object"
    except json.JSONDecodeError as error:
        content, cause = None, f"it is not valid JSON (line {error.lineno}, column {error.colno})"
    except (ValueError, RecursionError):
        content, cause = None, "it is not JSON text"
    if not isinstance(content, dict):
        raise PivotmarkError(f"the {what} {path} is damaged: {cause}")
    return content


def read(path: Path) -> Record:
    content = read_json(path, "key")
    if "pivotmark_key" not in content:
        raise PivotmarkError(
            f"{path} is not a pivotmark key; `pivotmark key import` makes one of engine settings"
        )
    versions = content.pop("pivotmark_key"), content.get("format_version", _FORMAT_VERSION)
    if versions != (_FILE_VERSION, _FORMAT_VERSION):
        raise PivotmarkError(
            f"the key {path} has a version that this pivotmark does not know; upgrade"
        )
    checksum = content.pop("checksum", None)
    try:
        record = Record(tokenizer=Vocabulary(**content.pop("tokenizer")), **content)
    except (TypeError, KeyError):
        raise PivotmarkError(f"the key {path} is damaged: a field is missing or unknown") from None
    labels = (record.name, record.id, record.tokenizer.name, record.tokenizer.fingerprint)
    if (
        not all(isinstance(label, str) for label in labels)
        or type(record.tokenizer.size) is not int
    ):
        raise PivotmarkError(f"the key {path} is damaged: its name, id or tokenizer is malformed")
    if checksum != record.checksum():
        raise PivotmarkError(
            f"the key {path} is damaged: its secret or settings were changed; restore a backup"
        )
    return record


def write(path: Path, record: Record) -> None:
    content = {"pivotmark_key": _FILE_VERSION, **asdict(record), "checksum": record.checksum()}
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise PivotmarkError(f"{path} exists, and a key is never written over a file") from None
    except OSError as error:
        raise PivotmarkError(f"cannot write the key {path}: {error.strerror}") from None
    try:
        with open(descriptor, "w") as file:
            file.write(json.dumps(content, indent=2) + "\n")
            file.flush()
            os.fsync(descriptor)
    except OSError as error:
        path.unlink()
        raise PivotmarkError(f"cannot write the key {path}: {error.strerror}") from None
