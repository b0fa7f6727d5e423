"""How much each piece of a text counts. No key enters, so every choice here keeps the null law."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from pivotmark.arrays import Floats
from pivotmark.randomness.meaning import DIMENSIONS, FEATURES, features, likeness

_RIDGE = 2.0  # so many pieces that say the same count for half their number


def windows(sentences: Sequence[Any], pieces: int) -> Iterator[list[Any]]:
    """Runs of whole sentences' directions, each of which ends once it has so many pieces."""
    run, held = [], 0
    for index, directions in enumerate(sentences, 1):
        run.append(directions)
        held += len(directions)
        if held >= pieces or index == len(sentences):
            yield run
            run, held = [], 0


def joined(sentences: Sequence[Any]) -> Any:
    return np.concatenate([np.empty((0, DIMENSIONS), np.float32), *sentences])


def sentence_vectors(sentences: Sequence[Any]) -> Any:
    """Each sentence's weighted features. What the others say too counts for less."""
    directions = joined(sentences)
    weights = _solved(likeness(directions, directions), np.ones(len(directions)))
    weighted = features(directions)
    weighted *= weights.astype(np.float32)[:, None]
    return np.array([own.sum(0) for own in np.split(weighted, _cuts(sentences))])


def additions(before: Any, drafts: Sequence[Any]) -> Any:
    """What each draft's directions would add to the sum of `sentence_vectors` after `before`."""
    new, cuts = joined(drafts), _cuts(drafts)
    across = likeness(before, new)
    explained = _solved(likeness(before, before), across)
    taken, added = np.empty((len(drafts), len(before))), np.empty((len(drafts), FEATURES))
    parts = zip(drafts, np.split(across, cuts, 1), np.split(explained, cuts, 1), strict=True)
    for index, (own, own_across, own_explained) in enumerate(parts):
        unexplained = likeness(own, own) - own_across.T @ own_explained
        weights = _solved(unexplained, 1 - own_explained.sum(0))
        taken[index] = own_explained @ weights
        added[index] = weights.astype(np.float32) @ features(own)
    return added - taken.astype(np.float32) @ features(before)


def _solved(alike: Floats, wanted: Floats) -> Floats:
    return cho_solve(cho_factor(alike + _RIDGE * np.eye(len(alike))), wanted)


def _cuts(sentences: Sequence[Any]) -> Any:
    return np.cumsum([len(directions) for directions in sentences])[:-1]
