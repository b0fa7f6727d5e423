"""A value to publish, which shows later that a key was fixed before a text was seen."""

import hashlib
import json
import re
import secrets
from typing import TYPE_CHECKING

from pivotmark.errors import PivotmarkError

if TYPE_CHECKING:
    from pivotmark.keys.keyfile import Record


def new_salt() -> str:
    """Without it, a short secret could be found by trying every one against the commitment."""
    return secrets.token_hex(32)


def commitment_of(record: "Record") -> str | None:
    """Over the salt and all that decides the numbers (docs/formats.md). None without a salt."""
    if record.commitment_salt is None:
        return None
    fixed = {
        "device": record.device,
        "format": record.format,
        "format_version": record.format_version,
        "scheme": record.scheme,
        "secret": record.secret,
        "settings": record.settings,
        "unit": record.pinned_unit,
    }
    spelled = json.dumps(fixed, sort_keys=True, separators=(",", ":"))
    message = f"pivotmark commitment 1\n{record.commitment_salt}\n{spelled}"
    return hashlib.sha256(message.encode()).hexdigest()


def parse_commitment(text: str) -> str:
    """A commitment as it is copied from a page: in either case, perhaps wrapped."""
    value = "".join(text.split()).lower()
    if not re.fullmatch("[0-9a-f]{64}", value):
        raise PivotmarkError(
            "a commitment is 64 hexadecimal digits, as `pivotmark key commit` prints them"
        )
    return value
