"""A model's texts as a key sees them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from pivotmark.keys.key import Key
from pivotmark.randomness.steps import Continuation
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
    # To a stream that remembers nothing every step is new, whatever the scheme calls a repeat.
    forgetful: Any = defaultdict(lambda: lambda identities: np.ones(len(identities), bool))
    stream = Continuation(batch.ids, 0, forgetful)
    stream.bounds = batch.bounds
    steps = key.scheme.source.steps(stream)
    bounds = np.append(steps.at.searchsorted(steps.origins), len(steps.at))
    return key.scheme.evidence_of(replace(steps, bounds=bounds))
