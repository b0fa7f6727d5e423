"""Which files of a folder are keys."""

import json
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path

from pivotmark.errors import PivotmarkError
from pivotmark.files import is_unfinished
from pivotmark.keys.keyfile import MARKER, MOST_BYTES

_SUFFIXES = (".json", ".key")
_FOR_RECEIPTS = re.compile(rb'"pivotmark_signer"|"kty"')  # a signer, or its public key
_log = logging.getLogger("pivotmark")


def files_under(folder: Path) -> list[Path]:
    """Every file at any depth, through links, in a fixed order."""
    return sorted(_walk(folder, set()))


def key_files(folder: Path) -> list[Path]:
    """The files that hold a key, whatever their names, and those that seem to be damaged keys."""
    found = [path for path in files_under(folder) if _is_key(path, path.parent == folder)]
    if not found:
        raise PivotmarkError(f"the folder {folder} holds no key")
    return found


def _walk(folder: Path, seen: set[str]) -> Iterator[Path]:
    if (real := os.path.realpath(folder)) in seen:
        return
    seen.add(real)
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise PivotmarkError(f"cannot read the key folder {folder}: {error.strerror}") from None
    for path in entries:
        # Kubernetes keeps a secret's versions in folders named "..*", and links to the current one.
        if path.name.startswith("..") or path.name in (".git", "lost+found") or is_unfinished(path):
            continue
        if os.path.isdir(path):
            yield from _walk(path, seen)
        elif os.path.isfile(path) or not os.path.exists(path):  # not a pipe, which would hang
            yield path


def _is_key(path: Path, at_top: bool) -> bool:
    named_so = path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")
    try:
        with path.open("rb") as file:
            data = file.read(1024)
            # Without its byte order mark and zero bytes, UTF-16 reads as ASCII too.
            start = data.translate(None, b"\0\xef\xbb\xbf\xfe\xff \t\r\n")[:1]
            if start == b"{":
                data += file.read(MOST_BYTES)
    except OSError as error:
        if not named_so and not path.name.startswith("."):
            _log.warning("%r cannot be read (%s), and is left out", str(path), error.strerror)
        return named_so
    if MARKER.encode() in data.replace(b"\0", b"") and (start == b"{" or named_so):
        return True
    if not named_so or _FOR_RECEIPTS.search(data):
        return False
    if not start or (at_top and path.suffix.lower() == ".json") or _is_cut_short(start, data):
        return True
    _log.warning("%r is not a pivotmark key, and is left out", str(path))
    return False


def _is_cut_short(start: bytes, data: bytes) -> bool:
    if start != b"{" or len(data) > MOST_BYTES:
        return False
    try:
        json.loads(data)
    except (ValueError, RecursionError):
        return True
    return False
