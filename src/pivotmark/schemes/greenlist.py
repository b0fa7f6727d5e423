"""Green list (Kirchenbauer et al. 2023): favour a keyed share of the vocabulary, and count it."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from pivotmark.arrays import Floats
from pivotmark.randomness.native import Native, NativeGreen
from pivotmark.randomness.source import GreenSource
from pivotmark.randomness.steps import Steps, pair_identity
from pivotmark.schemes.scheme import Scheme, Step
from pivotmark.settings import Setting, number
from pivotmark.stats import marked
from pivotmark.stats.evidence import Score
from pivotmark.stats.laws import Binomial


class GreenList(Scheme):
    name = "greenlist"
    settings: ClassVar[Mapping[str, Setting]] = {
        "ratio": number(0.001, 0.999, 0.25),
        "bias": number(0, 100, 2.0, ends=False),
    }
    unbiased = False
    source: GreenSource

    def __init__(self, source: GreenSource, bias: float) -> None:
        self.source, self.bias = source, bias
        self.marked = marked.green_list(source.rate, bias)

    @classmethod
    def native(cls, source: Native, **settings: Any) -> Self:
        return cls(NativeGreen(source, settings["ratio"]), settings["bias"])

    def sample(self, step: Step) -> int:
        tokens, probabilities = step.support()
        boosted = self.source.boosted(step.context, step.logits, tokens)
        probabilities *= 1 + math.expm1(self.bias) * boosted
        return step.draw(tokens, probabilities)

    def score(self, steps: Steps) -> tuple[Floats, Mapping[str, Score]]:
        rate, green = self.source.rate, self.source.green_steps(steps).astype(float)
        ties = self.source.tie_breaks(steps.map(pair_identity))
        # Red tokens spread over (0, 1 - rate) and green ones over the rest.
        pivots = ties * (1 - rate) + green * (1 - rate + ties * (2 * rate - 1))
        return pivots, {"count": Score(green, Binomial(1, rate))}
