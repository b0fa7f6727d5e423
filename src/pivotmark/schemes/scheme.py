"""What a scheme is: a way to sample, and a pivot that is uniform in unmarked text."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from pivotmark.arrays import Floats, Ints, TokenIds
from pivotmark.jit import kernel
from pivotmark.randomness.native import Native
from pivotmark.randomness.own_contexts import OwnContexts
from pivotmark.randomness.source import Mixer, Source
from pivotmark.randomness.steps import Steps, context_identity
from pivotmark.settings import Setting
from pivotmark.stats.evidence import Evidence, Score
from pivotmark.stats.marked import GUMBEL, MarkedLaw
from pivotmark.units.batch import TokenBatch
from pivotmark.units.vocabulary import Vocabulary

_NEGLIGIBLE = 32.0  # tokens this far below the top logit hold under 1e-8 of the mass together


@dataclass(slots=True)
class Step:
    """One sequence's next token, about to be drawn."""

    logits: Any  # [vocabulary], after temperature and truncation
    likeliest: int
    context: TokenIds  # [1, width]
    rng: np.random.Generator  # for whatever the key does not decide

    def support(self, most: int | None = None) -> tuple[TokenIds, Floats]:
        """The tokens that can be drawn, in rising order, and their probabilities.

        `most` keeps only so many of the likeliest, and any that tie with the last.
        """
        top = self.logits[self.likeliest]
        floor = top - _NEGLIGIBLE
        if most and most < len(self.logits):
            floor = max(floor, np.partition(self.logits, -most)[-most])
        tokens, gaps = _within_reach(self.logits, top, floor)
        weights = np.exp(gaps, out=gaps)
        return tokens, np.multiply(weights, 1 / weights.sum(dtype=np.float64), dtype=np.float64)

    def draw(self, tokens: TokenIds, weights: Floats) -> int:
        """An ordinary draw, in proportion to `weights`."""
        return int(tokens[quantile_index(weights, self.rng.random())])


@dataclass(frozen=True, slots=True)
class Race:
    """A sampler that is nothing but a Gumbel-max race, and so can run on any device."""

    mixer: Mixer
    seeds: Callable[[TokenIds, np.random.Generator], Ints]  # of each context


class Memory(Protocol):
    """What a scheme on text remembers of one sequence. A position is a count of `append`s."""

    def sample(self, step: Step) -> int:
        """The marked token. It is appended next, by the caller."""

    def choose(
        self, pieces: Sequence[bytes], probabilities: Floats, rng: np.random.Generator
    ) -> int:
        """The index of the marked piece. It is appended next, by the caller."""

    def append(self, piece: bytes) -> None:
        """The text goes on with this piece, whoever chose it."""

    def roll_back(self, length: int) -> None:
        """Forget all that was chosen or appended at this position or later."""


class Scheme(ABC):
    """Subclass this for a new scheme. Every test, share and passages then work on it.

    A step sampler defines `sample`, or `memories` if it marks text and not token ids. A scheme
    that chooses among whole drafts is a `Selector`.
    """

    name: ClassVar[str]
    settings: ClassVar[Mapping[str, Setting]] = {}  # a native key's, beside `context_width`
    unbiased: ClassVar[bool] = True
    marked: MarkedLaw = GUMBEL
    payload_bits = 0  # the room for a number in the mark
    under: "Scheme | None" = None  # a second layer: the mark on words that drafts are drawn under
    seals: "Scheme | None" = None  # the same scheme on long runs of words, for rewriting
    source: Source

    @property
    def width(self) -> int:
        """How many units before its own a pivot depends on."""
        return self.source.width

    @classmethod
    def native(cls, source: Native, **settings: Any) -> Self:
        """The scheme under a native key."""
        build: Any = cls
        return build(source, **settings)

    @classmethod
    def defaults(cls, vocabulary: Vocabulary) -> dict[str, Any]:
        """A new key's settings, where they depend on its vocabulary."""
        return {}

    def memories(self, pieces: Sequence[bytes] | None) -> Callable[[], Memory] | None:
        """What makes each sequence's memory, given the bytes that each token writes, if known.

        None for a scheme whose `sample` needs only the last token ids.
        """
        return None

    def context(self, windows: TokenIds) -> Any:
        """What the key's numbers depend on: whole numbers for each row of the last tokens."""
        return windows

    def repeat(self, contexts: TokenIds, tokens: TokenIds) -> Any:
        """A whole number for each step. Of the steps that share one, only the first is scored."""
        return context_identity(contexts, tokens)

    def own_contexts(self) -> OwnContexts | None:
        """None unless the scheme defines `context` or `repeat`."""
        if (type(self).context, type(self).repeat) == (Scheme.context, Scheme.repeat):
            return None
        return OwnContexts(self.context, self.repeat)

    def as_race(self) -> Race | None:
        """`sample` in a form that lets logits stay on a GPU, if it has one."""
        return None

    def sample(self, step: Step) -> int:
        """The next token: an ordinary draw, unless the scheme marks single steps."""
        return step.draw(*step.support())

    @abstractmethod
    def score(self, steps: Steps) -> tuple[Floats, Mapping[str, Score]]:
        """Each step's pivot (uniform if unmarked, large if marked), and any "sum" or "count"."""

    def evidence(self, batch: TokenBatch) -> Evidence:
        return self.evidence_of(self.source.steps(batch))

    def evidence_of(self, steps: Steps) -> Evidence:
        pivots, own = self.score(steps)
        return Evidence(
            pivots, steps.positions(), steps.bounds, self.marked, own.get("sum"), own.get("count")
        )


@kernel
def quantile_index(weights: Floats, quantile: float) -> int:
    """The first index at which the running weight passes that share of the total."""
    remaining, last = quantile * weights.sum(), 0
    for index in range(len(weights)):
        if weights[index] > 0:
            last = index
            remaining -= weights[index]
            if remaining < 0:
                break
    return last


@kernel
def _within_reach(logits: Any, top: float, floor: float) -> tuple[TokenIds, Any]:
    tokens, gaps, count = np.empty(len(logits), np.uint32), np.empty_like(logits), np.uint64(0)
    for token in range(len(logits)):
        tokens[count], gaps[count] = token, logits[token] - top
        count += np.uint64(logits[token] >= floor)
    return tokens[:count], gaps[:count]
