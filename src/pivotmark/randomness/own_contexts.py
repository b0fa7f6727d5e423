"""A scheme's own idea of a context, and of which steps repeat each other."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pivotmark.arrays import Ints, TokenIds
from pivotmark.errors import PivotmarkError
from pivotmark.randomness.steps import PerStep, context_identity


@dataclass(frozen=True, slots=True)
class OwnContexts:
    """A window is the last `context_width` tokens; the key's numbers depend on its context."""

    reduce: Callable[[TokenIds], Any]
    repeat: PerStep  # of contexts and tokens: equal for steps that share their numbers

    def of(self, windows: TokenIds) -> TokenIds:
        contexts = _whole(self.reduce(windows), "context", len(windows), most_axes=2)
        return np.array(contexts[:, None] if contexts.ndim == 1 else contexts, np.uint32, order="C")

    def context_identity(self, windows: TokenIds, tokens: TokenIds) -> Ints:
        return context_identity(self.of(windows), tokens)

    def step_identity(self, windows: TokenIds, tokens: TokenIds) -> Ints:
        identities = _whole(self.repeat(self.of(windows), tokens), "repeat", len(tokens), 1)
        return identities.astype(np.int64)

    def ends_in_spent_context(self, written: TokenIds, width: int) -> bool:
        """Whether the next step would be a repeat whatever its token, and so carry no evidence."""
        windows = sliding_window_view(written, width)
        # The steps so far, and then the next one twice, with two different tokens.
        tokens = np.append(written[width:], np.arange(2, dtype=np.uint32))
        identities = self.step_identity(np.concatenate([windows, windows[-1:]]), tokens)
        return bool(identities[-1] == identities[-2] and identities[-1] in identities[:-2])


def _whole(given: Any, method: str, rows: int, most_axes: int) -> Any:
    values = np.asarray(given)
    if values.dtype.kind not in "iu" or not 0 < values.ndim <= most_axes or len(values) != rows:
        raise PivotmarkError(f"a scheme's `{method}` must give whole numbers, one for each step")
    return values
