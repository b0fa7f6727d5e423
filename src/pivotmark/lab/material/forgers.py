"""What someone without the key can make of marked answers."""

from collections.abc import Sequence

import numpy as np

from pivotmark.arrays import Floats, Ints, TokenIds
from pivotmark.keys.key import Key
from pivotmark.lab.material.cheap_writer import CheapWriter, steps_offered
from pivotmark.randomness.steps import pair_identity
from pivotmark.units.batch import TokenBatch

PIECE = 10  # words
BOOST = 7.5  # of a log weight
_OFFERS = 32  # more than a writer's, since the boost lets unlikely ones win
_TELLING = 2.0  # times as often as in unmarked text; a step seen so often gets the whole boost


def as_batch(rows: TokenIds) -> TokenBatch:
    return TokenBatch.with_lengths(rows.ravel(), np.full(len(rows), rows.shape[1]))


class Learner:
    """Counts each unit in its context, in marked answers and in as much text of his own.

    He knows the scheme and its width (Jovanovic et al. 2024, arXiv 2402.19361).
    """

    def __init__(self, key: Key, marked: TokenIds, unmarked: TokenIds) -> None:
        self._key = key
        self._marked, self._unmarked = (
            np.sort(key.scheme.source.every_step(as_batch(rows)).map(pair_identity))
            for rows in (marked, unmarked)
        )

    def scores(self, contexts: TokenIds, tokens: TokenIds) -> Floats:
        """From 0 to 1: how sure he is that the key favours each of these steps."""
        names, back = np.unique(pair_identity(contexts, tokens), return_inverse=True)
        marked, unmarked = (
            seen.searchsorted(names, "right") - seen.searchsorted(names)
            for seen in (self._marked, self._unmarked)
        )
        ratios = marked / (unmarked + 0.5)
        return np.asarray(np.minimum(ratios / _TELLING, 1) * (ratios >= 1), float)[back]

    def forgeries(
        self, writer: CheapWriter, count: int, length: int, rng: np.random.Generator
    ) -> TokenIds:
        """His writer's text, with a boost to the offers that he has learnt."""

        def choose(rows: TokenIds, offers: TokenIds, weights: Floats) -> Ints:
            scores = self.scores(*steps_offered(self._key, rows, offers)).reshape(offers.shape)
            boosted = weights * np.exp(BOOST * scores) / rng.standard_exponential(offers.shape)
            return np.asarray(boosted.argmax(axis=1))

        return writer.write(count, length, rng, choose, _OFFERS)


def collages(texts: Sequence[str], count: int, size: int, rng: np.random.Generator) -> list[str]:
    """Each is up to `size` different pieces of the texts, end to end."""
    split = [text.split() for text in texts]
    pieces = [" ".join(w[at : at + PIECE]) for w in split for at in range(0, len(w) - PIECE, PIECE)]
    chosen = (rng.choice(len(pieces), min(size, len(pieces)), replace=False) for _ in range(count))
    return [" ".join(pieces[n] for n in own) for own in chosen]
