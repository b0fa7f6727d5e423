"""The one loop for selectors: draft the next stretch several ways, keep one, and go on."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from pivotmark.schemes.selector import Draft, Selector


class Drafter(Protocol):
    """A model or a server that continues some answers side by side."""

    def draft(self, count: int, most_tokens: int, by_sentence: bool) -> Sequence[Sequence[Draft]]:
        """`count` independent continuations of each answer that is still going, in order."""

    def keep(self, choices: Sequence[int | None]) -> None:
        """Go on from these of the last drafts; None ends that answer."""


class Selection:
    """One answer in the making. It does no drafting, so an asynchronous caller can drive it too."""

    def __init__(self, scheme: Selector, max_tokens: int, rng: np.random.Generator) -> None:
        self._scheme, self._max_tokens, self._rng = scheme, max_tokens, rng
        self.written = Draft()

    @property
    def wanted(self) -> int:
        """The most tokens in the next drafts; 0 once the answer is over."""
        left = 0 if self.written.ended else self._max_tokens - self.written.length
        return max(min(self._scheme.chunk, left), 0)

    def keep(self, drafts: Sequence[Draft]) -> int:
        """Add the draft that the key prefers, and return its index."""
        best = self._scheme.best(self.written, drafts, self._rng)
        # A draft of nothing would be asked for again for ever.
        self.written += drafts[best] if drafts[best].length else Draft(ended=True)
        return best


def select(
    drafter: Drafter, scheme: Selector, answers: int, max_tokens: int, rng: np.random.Generator
) -> Iterator[tuple[int, Draft]]:
    """Each kept draft, with the index of its answer, as soon as it is chosen."""
    going = {answer: Selection(scheme, max_tokens, rng) for answer in range(answers)}
    while going:
        wanted = min(selection.wanted for selection in going.values())
        choices = []
        drafted = drafter.draft(scheme.drafts, wanted, scheme.by_sentence)
        for (answer, selection), drafts in zip(going.items(), drafted, strict=True):
            best = selection.keep(drafts)
            choices.append(best if selection.wanted else None)
            yield answer, drafts[best]
        drafter.keep(choices)
        going = {answer: selection for answer, selection in going.items() if selection.wanted}
