"""What schemes ask of a format: uniforms, a green list or tournament layers."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pivotmark.arrays import Bools, Floats, Ints, TokenIds
from pivotmark.jit import interpretable, kernel, kernel_for
from pivotmark.randomness.own_contexts import OwnContexts
from pivotmark.randomness.steps import Steps, context_identity, ends_in_repeat
from pivotmark.units.batch import TokenBatch
from pivotmark.wrapping import Int64, high_32, mix

LayerValues = NDArray[np.uint8]


class Source:
    """One secret's numbers in one format."""

    marks_repeats: ClassVar[bool] = False  # whether a repeated context is marked again
    own_contexts: OwnContexts | None = None

    def __init__(self, secret: object, width: int, *, first_scored: int | None = None) -> None:
        self.width = width
        self.first_scored = width if first_scored is None else first_scored
        digest = hashlib.sha256(f"pivotmark tie-break {secret}".encode()).digest()
        self._tie_key = int.from_bytes(digest[:8], "little", signed=True)

    @property
    def reach(self) -> int:
        """So many earlier units give any step its context, and show that the start is behind."""
        return max(self.width, self.first_scored)

    def every_step(self, batch: TokenBatch) -> Steps:
        """The steps that have a context, repeats included."""
        return Steps.every(batch, self.width, self.first_scored)

    def new_contexts(self, batch: TokenBatch) -> Steps:
        """The steps whose context is new: all their tokens' numbers are independent."""
        identity = self.own_contexts.context_identity if self.own_contexts else context_identity
        return Steps.unrepeated(batch, self.width, self.first_scored, identity)

    def steps(self, batch: TokenBatch) -> Steps:
        """The steps to score: their own tokens' numbers are independent."""
        if own := self.own_contexts:
            return Steps.every(batch, self.width, self.first_scored).distinct(own.step_identity)
        return self.new_contexts(batch)

    def next_context(self, written: TokenIds) -> TokenIds | None:
        """The context of the step after `written`, or None if the key must not decide it."""
        is_spent = self.own_contexts.ends_in_spent_context if self.own_contexts else ends_in_repeat
        if len(written) < self.width or (not self.marks_repeats and is_spent(written, self.width)):
            return None
        return written[None, len(written) - self.width :]

    def tie_breaks(self, identities: Ints) -> Floats:
        """A separately keyed uniform for each step, given a word that tells steps apart."""
        return _keyed_uniforms(self._tie_key, identities)


@dataclass(frozen=True, slots=True)
class Mixer:
    """From (seed, token) to the uniform (bits + offset) / divisor."""

    bits: Callable[[Int64, Int64, Int64], Int64]  # portable: (seeds [n, words], row, token)
    levels: int  # bits lie in range(levels)
    offset: float
    divisor: float
    single_precision: bool = False  # the format rounds its uniform to float32

    def to_uniforms(self, bits: Ints) -> Floats:
        uniforms = (bits + self.offset) / self.divisor
        return uniforms.astype(np.float32).astype(np.float64) if self.single_precision else uniforms

    def draw(self, seeds: Ints, tokens: Any) -> Ints:
        """The bits of `tokens`, which has one entry or one row for each row of `seeds`."""
        if tokens.ndim == 1:
            return _draw_kernel(self.bits)(seeds, tokens)
        return self.draw(seeds.repeat(tokens.shape[1], 0), tokens.ravel()).reshape(tokens.shape)


class UniformSource(Source, ABC):
    """A uniform for every token of every context."""

    mixer: ClassVar[Mixer]

    @abstractmethod
    def seeds(self, contexts: TokenIds) -> Ints:
        """One row of words per context, for the mixer."""

    def bits(self, contexts: TokenIds, tokens: TokenIds) -> Ints:
        return self.mixer.draw(self.seeds(contexts), tokens)

    def uniforms(self, contexts: TokenIds, tokens: TokenIds) -> Floats:
        return self.mixer.to_uniforms(self.bits(contexts, tokens))


class GreenSource(Source, ABC):
    """A keyed share `rate` of the vocabulary for every context."""

    rate: float

    @abstractmethod
    def green(self, contexts: TokenIds, tokens: TokenIds) -> Bools: ...

    def green_steps(self, steps: Steps) -> Bools:
        return steps.map(self.green)

    @abstractmethod
    def boosted(self, context: TokenIds, logits: Any, candidates: TokenIds) -> Bools:
        """Which `candidates` the sampler favours after `context`, of shape [1, width]."""


class LayerSource(Source, ABC):
    """A small integer in each of `depth` layers for every token of every context."""

    depth: int
    levels = 2
    rate = 0.5  # with two levels, the null chance of a 1
    independent = False  # whether a token's layers are known to be independent
    state_count: int | None = None  # set where the layers depend on state mod this alone

    @abstractmethod
    def seeds(self, contexts: TokenIds) -> Ints:
        """One word per context, as a column."""

    @abstractmethod
    def states(self, seeds: Ints, tokens: TokenIds) -> Ints:
        """One word per token; `seeds` has a row for each, or one for all."""

    @abstractmethod
    def layers(self, states: Ints) -> LayerValues:
        """Shape [depth, len(states)]."""

    def distinct_layers(self) -> Bools:
        """False for a layer that only repeats an earlier one."""
        return np.ones(self.depth, bool)


@cache
def _draw_kernel(bits: Callable[[Int64, Int64, Int64], Int64]) -> Callable[[Ints, Any], Ints]:
    @interpretable
    @kernel_for(bits)
    def draw(seeds: Ints, tokens: Any) -> Ints:
        drawn = np.empty(len(tokens), np.int64)
        for row in range(len(tokens)):
            drawn[row] = bits(seeds, row, np.int64(tokens[row]))
        return drawn

    return draw


@interpretable
@kernel
def _keyed_uniforms(key: int, identities: Ints) -> Floats:
    uniforms = np.empty(len(identities))
    for row in range(len(identities)):
        uniforms[row] = (high_32(mix(mix(identities[row]) ^ key)) + 0.5) / 2**32
    return uniforms
