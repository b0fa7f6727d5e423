"""A model's texts as a key sees them."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pivotmark.keys.key import Key
from pivotmark.stats.evidence import Evidence
from pivotmark.units.batch import TokenBatch
from pivotmark.units.reference import reference_tokenizer
from pivotmark.units.vocabulary import TokenizerFile


def tokenizer_of(model: str) -> Any:
    return _read(TokenizerFile.of(model).path)


@cache
def _read(path: Path) -> Any:
    return reference_tokenizer(json.loads(path.read_bytes()))


def units(key: Key, model: str, rows: Sequence[Any]) -> TokenBatch:
    """The model's token ids in the key's own unit, which may be words."""
    if key.vocabulary:
        return TokenBatch.of(rows)
    decode = tokenizer_of(model).decode
    return key.unit.encode([decode(list(map(int, row))) for row in rows])


def with_repeats(key: Key, batch: TokenBatch) -> Evidence:
    """Evidence that scores every repeat again, as several papers do."""
    if key.layer == "meaning":  # its pivots cannot repeat
        return key.scheme.evidence(batch)
    return key.scheme.evidence_of(key.scheme.source.every_step(batch))
