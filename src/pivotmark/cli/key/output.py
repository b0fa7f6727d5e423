"""Writing a key to its file or a pipe, and describing it."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from pivotmark.errors import PivotmarkError
from pivotmark.files import writing, written_whole
from pivotmark.report.escaping import printable

if TYPE_CHECKING:
    from pivotmark.keys.key import Key

STANDARD_STREAM = Path("-")


def save(key: "Key", path: Path) -> None:
    if path == STANDARD_STREAM:
        print(key.to_json(), end="")
        describe(key, sys.stderr)
        return
    key.save(path)
    describe(key)
    print(printable(f"Saved to {path}. Keep it secret, and keep a backup."), file=sys.stderr)


def rewrite(key: "Key", path: Path) -> None:
    if not path.is_file():
        raise PivotmarkError(f"{path} cannot be rewritten; give - and pipe the key through")
    with writing(f"the key {path}"), written_whole(path, private=True) as draft:
        draft.write_bytes(key.to_json().encode())
    print("Replace every other copy of this key with this file.", file=sys.stderr)


def describe(key: "Key", stream: TextIO | None = None) -> None:
    for label, value in key.describe().items():
        print(f"{label:12} {printable(value)}", file=stream)
    for caution in key.cautions():
        print(f"Warning: {caution}.", file=sys.stderr)
