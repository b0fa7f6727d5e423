"""From a document's sentences to independent standard normals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import log_ndtr

from pivotmark.arrays import Floats, Ints
from pivotmark.randomness.meaning import FEATURES, MOST_PIVOTS
from pivotmark.schemes.meaning.weighing import sentence_vectors, windows
from pivotmark.units.sentences.encoder import Encoder
from pivotmark.units.sentences.split import LETTER

_WINDOW = 1024  # pieces that are weighed against each other
_ENCODED_TOGETHER = 256  # sentences
# Each score gets this much of a normal of its own. Else the pivot of a sentence that nearly repeats
# another would hang on rounding.
_BLUR = 0.1


@dataclass(frozen=True, slots=True)
class Whitened:
    """All that a document's pivots need but the key.

    Every sentence shares the topic with every other, however far apart, so the whitening spans the
    document. To keep that cheap, neighbours in a long one share a pivot.
    """

    positions: Ints
    vectors: Any  # [pivots, FEATURES]
    blurs: Floats
    root: Floats  # the Cholesky factor of the scores' covariance

    @classmethod
    def of(cls, sentences: Sequence[str], encoder: Encoder) -> "Whitened":
        firsts: dict[str, int] = {}
        for position, sentence in enumerate(sentences):
            if LETTER.search(sentence):
                firsts.setdefault(sentence, position)
        together = -(-len(firsts) // MOST_PIVOTS) or 1
        positions = np.array(list(firsts.values()), np.int64)[::together]
        vectors = np.zeros((len(positions), FEATURES), np.float32)
        for index, vector in enumerate(_vectors(list(firsts), encoder)):
            vectors[index // together] += vector
        kept = vectors.any(axis=1)
        positions, vectors = positions[kept], vectors[kept]
        exact = vectors.astype(np.float64)
        covariance = exact @ exact.T
        blurs = _BLUR * np.sqrt(covariance.diagonal())
        root: Any = np.linalg.cholesky(covariance + np.diag(blurs**2))
        return cls(positions, vectors, blurs, root)

    def normals(self, field: Floats) -> Floats:
        """The part of each score that the scores before it do not foretell, standardised."""
        scores = self.vectors @ field[:FEATURES].astype(np.float32)
        own = field[FEATURES : FEATURES + len(scores)]
        return solve_triangular(self.root, scores + self.blurs * own, lower=True)

    @property
    def weights(self) -> Floats:
        """With these, the normals add up to the sum of the scores."""
        return self.root.sum(axis=0)


@dataclass(frozen=True, slots=True)
class WeightedNormals:
    """A row holds a standard normal times its weight, and the weight's square."""

    def statistic(self, totals: Floats) -> Floats:
        return totals[:, 0] / np.sqrt(totals[:, 1].clip(1e-300))

    def log_tail(self, totals: Floats, bounds: Ints) -> Floats:
        return np.where(totals[:, 1] > 0, log_ndtr(-self.statistic(totals)), 0.0)


def _vectors(sentences: list[str], encoder: Encoder) -> Iterator[Any]:
    for start in range(0, len(sentences), _ENCODED_TOGETHER):
        directions = encoder.directions(sentences[start : start + _ENCODED_TOGETHER])
        for window in windows(directions, _WINDOW):
            yield from sentence_vectors(window)
