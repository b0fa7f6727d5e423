"""Edits of a share of a text's tokens."""

from collections.abc import Sequence

import numpy as np

from pivotmark.arrays import Ints
from pivotmark.keys.key import Key
from pivotmark.units.batch import TokenBatch

EDITS = ("substitution", "insertion", "deletion", "informed")


def edits_for(keys: Sequence[Key]) -> tuple[str, ...]:
    """The informed editor picks tokens by their pivots, which a key on words does not give."""
    return EDITS if all(key.vocabulary for key in keys) else EDITS[:-1]


def edited(
    ids: Sequence[int],
    edit: str,
    share: float,
    key: Key,
    rng: np.random.Generator,
    vocabulary: int,
) -> Ints:
    """New tokens are random. The "informed" editor has the key and replaces the largest pivots."""
    tokens, count = np.array(ids, np.int64), round(share * len(ids))
    if edit == "informed":
        evidence = key.scheme.evidence(TokenBatch.of([tokens]))
        places = evidence.positions[np.argsort(-evidence.pivots)[:count]]
    else:
        places = rng.permutation(len(tokens))[:count]
    others = rng.integers(vocabulary, size=len(places))
    if edit == "deletion":
        return np.delete(tokens, places)
    if edit == "insertion":
        return np.insert(tokens, places, others)
    tokens[places] = others
    return tokens


def windows_kept(original: Sequence[object], changed: Sequence[object], width: int) -> float:
    """The share of the original's distinct runs of `width` items that the other text has too."""
    before, after = windows(original, width), windows(changed, width)
    return len(before & after) / max(len(before), 1)


def windows(items: Sequence[object], width: int) -> set[tuple[object, ...]]:
    return {tuple(items[start : start + width]) for start in range(len(items) - width + 1)}
