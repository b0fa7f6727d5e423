"""A mark on meaning: keep the drafts whose meaning scores high in a keyed Gaussian field.

It builds on SemField (arXiv 2610.11848), whose field is linear in whole sentences' embeddings.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy.special import ndtr

from pivotmark.arrays import Floats
from pivotmark.randomness.meaning import FEATURES, field
from pivotmark.randomness.steps import Steps
from pivotmark.schemes.meaning.choice import fair_chances
from pivotmark.schemes.meaning.pivots import WeightedNormals, Whitened
from pivotmark.schemes.meaning.weighing import additions, joined, windows
from pivotmark.schemes.scheme import Scheme, quantile_index
from pivotmark.schemes.selector import Draft, Selector
from pivotmark.settings import Setting, integer
from pivotmark.stats import marked
from pivotmark.stats.evidence import Evidence, Score
from pivotmark.units.batch import TokenBatch
from pivotmark.units.sentences import SentenceBatch, Sentences
from pivotmark.units.sentences.split import sentence_starts, sentences_of

_LOOK_BACK = 512  # pieces of the answer so far that a draft is weighed against
_LOOK_BACK_SENTENCES = 64
_SHIFT, _SENTENCE_TOKENS = 1.2, 20  # a typical marked sentence's normal, and its length


class Meaning(Selector):
    name = "meaning"
    settings: ClassVar[Mapping[str, Setting]] = {
        "drafts": integer(2, 64, 16),
        "chunk": integer(2, 64, 8),
    }
    unbiased = False  # only nearly: one field serves the whole answer
    marked = marked.shifted_normal(_SHIFT, _SENTENCE_TOKENS)
    under: Scheme

    def __init__(
        self, secret: bytes, unit: Sentences, under: Scheme, drafts: int, chunk: int
    ) -> None:
        self._secret, self.unit, self.under, self.source = secret, unit, under, under.source
        self.drafts, self.chunk = drafts, chunk

    @cached_property
    def field(self) -> Floats:
        return field(self._secret)

    @property
    def width(self) -> int:
        return 0

    def prepare(self) -> None:
        self.unit.encoder.directions(["Ready."])

    def best(self, written: Draft, drafts: Sequence[Draft], rng: np.random.Generator) -> int:
        if len({draft.text for draft in drafts}) == 1:
            return int(rng.integers(len(drafts)))
        vectors = self.additions(written.text, [draft.text for draft in drafts])
        return int(quantile_index(fair_chances(vectors, self.field[:FEATURES], rng), rng.random()))

    def additions(self, written: str, drafts: Sequence[str]) -> Any:
        """What each draft would add to the text's feature vector, with the sentence it is in."""
        finished = sentences_of(written)[-_LOOK_BACK_SENTENCES:-1]
        begun = written[sentence_starts(written)[-1] :]
        endings = [sentences_of(begun + draft) for draft in drafts]
        every = self.unit.encoder.directions([*finished, *(s for own in endings for s in own)])
        latest = next(windows(every[: len(finished)][::-1], _LOOK_BACK), [])
        new = iter(every[len(finished) :])
        return additions(joined(latest), [joined([next(new) for _ in own]) for own in endings])

    def score(self, steps: Steps) -> tuple[Floats, Mapping[str, Score]]:
        """Single steps are words, and carry the mark on words."""
        return self.under.score(steps)

    def evidence(self, batch: TokenBatch) -> Evidence:
        assert isinstance(batch, SentenceBatch)
        documents = batch.once(
            Whitened, lambda: [Whitened.of(own, self.unit.encoder) for own in batch.documents]
        )
        normals = np.concatenate([[], *(each.normals(self.field) for each in documents)])
        weights = np.concatenate([[], *(each.weights for each in documents)])
        return Evidence(
            ndtr(normals.clip(-8, 8)),  # beyond that it would round to 1
            np.concatenate([[], *(each.positions for each in documents)]).astype(np.int64),
            np.cumsum([0, *(len(each.positions) for each in documents)]),
            self.marked,
            Score(np.column_stack([weights * normals, weights**2]), WeightedNormals()),
            scale=self.unit.scale,
        )
