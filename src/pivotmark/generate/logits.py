"""One step's logits, sampled on the host."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pivotmark.arrays import TokenIds
from pivotmark.errors import PivotmarkError
from pivotmark.schemes.race import sample_freely
from pivotmark.schemes.scheme import Memory, Scheme, Step

NO_CONTEXT = np.empty((1, 0), np.uint32)


def require_drawable(row: int, top: float) -> None:
    """`top` is the row's largest logit, or NaN if it has one."""
    if top == -math.inf:
        raise PivotmarkError(f"row {row} of the logits is -inf throughout: no token can be drawn")
    if not math.isfinite(top):
        raise PivotmarkError(
            f"row {row} of the logits holds NaN or +inf (dividing by temperature 0 does that, "
            "and greedy decoding can carry no mark)"
        )


class HostLogits:
    """NumPy arrays, and tensors that are read as such."""

    def __init__(self, logits: Any, markers: Sequence[Scheme | Memory]) -> None:
        self._markers = markers
        if hasattr(logits, "detach"):
            logits = logits.detach().cpu()
            logits = (logits if logits.element_size() == 8 else logits.float()).numpy()
        precision = np.float64 if logits.dtype.itemsize == 8 else np.float32
        self._logits = np.ascontiguousarray(logits, precision)

    def sample(self, contexts: Sequence[TokenIds | None], rng: np.random.Generator) -> list[int]:
        """A token for each row: by its marker, or freely where its context is None."""
        tokens = []
        for row, (logits, context) in enumerate(zip(self._logits, contexts, strict=True)):
            likeliest = int(logits.argmax())  # the first NaN, if there is one
            require_drawable(row, logits[likeliest])
            if context is None:
                tokens.append(sample_freely(Step(logits, likeliest, NO_CONTEXT, rng)))
            else:
                tokens.append(self._markers[row].sample(Step(logits, likeliest, context, rng)))
        return tokens

    def surprisal(self, row: int, token: int) -> float:
        """-ln of the token's probability."""
        logits = self._logits[row]
        top = logits.max()
        # The floor keeps exp clear of subnormal numbers, which are slow.
        return math.log(np.exp(np.maximum(logits - top, -60)).sum()) + float(top - logits[token])
