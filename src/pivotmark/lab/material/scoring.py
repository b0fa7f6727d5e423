"""A model's texts as a key sees them."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from tokenizers import Tokenizer

from pivotmark.keys.key import Key
from pivotmark.stats.evidence import Evidence
from pivotmark.units.batch import TokenBatch
from pivotmark.units.vocabulary import TokenizerFile


def tokenizer_of(model: str) -> Tokenizer:
    return _read(str(TokenizerFile.of(model).path))


_read: Callable[[str], Tokenizer] = cache(Tokenizer.from_file)


def units(key: Key, model: str, rows: Sequence[Any]) -> TokenBatch:
    """The model's token ids in the key's own unit, which may be words."""
    if key.vocabulary:
        return TokenBatch.of(rows)
    return key.unit.encode(tokenizer_of(model).decode_batch([list(map(int, r)) for r in rows]))


def with_repeats(key: Key, batch: TokenBatch) -> Evidence:
    """Evidence that scores every repeat again, as several papers do."""
    if key.layer == "meaning":  # its pivots cannot repeat
        return key.scheme.evidence(batch)
    return key.scheme.evidence_of(key.scheme.source.every_step(batch))
