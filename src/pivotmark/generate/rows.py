"""One step's logits, sampled where they lie."""

import math
from typing import Any, Protocol

import numpy as np

from pivotmark.arrays import TokenIds
from pivotmark.errors import PivotmarkError
from pivotmark.schemes.gumbel import Gumbel
from pivotmark.schemes.race import sample_freely
from pivotmark.schemes.scheme import Scheme, Step

_NO_CONTEXT = np.empty((1, 0), np.uint32)


class Rows(Protocol):
    def sample(self, contexts: list[TokenIds | None], rng: np.random.Generator) -> Any:
        """A token per row: keyed by its context, or free where that is None."""

    def surprisal(self, row: int, token: Any) -> float:
        """-ln of the token's probability."""

    def like_logits(self, tokens: Any) -> Any:
        """The tokens in the caller's array type, on the caller's device."""


def rows_of(logits: Any, scheme: Scheme) -> Rows:
    if logits.ndim != 2 or not logits.shape[1]:
        raise PivotmarkError(f"logits must be [batch, vocabulary], not {list(logits.shape)}")
    if getattr(logits, "is_cuda", False) and isinstance(scheme, Gumbel):
        from pivotmark.generate.device_rows import DeviceRows

        return DeviceRows(logits, scheme)
    return HostRows(logits, scheme)


def require_drawable(row: int, top: float) -> None:
    """`top` is the row's largest logit, or NaN if it has one."""
    if top == -math.inf:
        raise PivotmarkError(f"row {row} of the logits is -inf throughout: no token can be drawn")
    if not math.isfinite(top):
        raise PivotmarkError(
            f"row {row} of the logits holds NaN or +inf (dividing by temperature 0 does that, "
            "and greedy decoding can carry no mark)"
        )


class HostRows:
    """NumPy arrays, and tensors that are read as such."""

    def __init__(self, logits: Any, scheme: Scheme) -> None:
        self._given, self._scheme = logits, scheme
        if hasattr(logits, "detach"):
            logits = logits.detach().cpu()
            logits = (logits if logits.element_size() == 8 else logits.float()).numpy()
        precision = np.float64 if logits.dtype.itemsize == 8 else np.float32
        self._logits = np.ascontiguousarray(logits, precision)

    def sample(self, contexts: list[TokenIds | None], rng: np.random.Generator) -> list[int]:
        tokens = []
        for row, (logits, context) in enumerate(zip(self._logits, contexts, strict=True)):
            likeliest = int(logits.argmax())  # the first NaN, if there is one
            require_drawable(row, logits[likeliest])
            if context is None:
                tokens.append(sample_freely(Step(logits, likeliest, _NO_CONTEXT, rng)))
            else:
                tokens.append(self._scheme.sample(Step(logits, likeliest, context, rng)))
        return tokens

    def surprisal(self, row: int, token: int) -> float:
        logits = self._logits[row]
        top = logits.max()
        # The floor keeps exp clear of subnormal numbers, which are slow.
        return math.log(np.exp(np.maximum(logits - top, -60)).sum()) + float(top - logits[token])

    def like_logits(self, tokens: list[int]) -> Any:
        if hasattr(self._given, "detach"):
            import torch

            return torch.tensor(tokens, dtype=torch.long, device=self._given.device)
        return np.array(tokens, np.int64)
