"""The fitted network that turns a token's features into its law in marked text."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.files import written_whole

SHIPPED = {
    unit: Path(__file__).with_name(f"{unit}_weights.npz") for unit in ("token", "word", "ngram")
}
SURPRISALS: Floats = np.append(0, 0.02 * 1.6 ** np.arange(14))  # nats; the classes of a token


@dataclass(frozen=True, slots=True)
class Weights:
    """One hidden layer and two heads. Each layer's last row is its bias."""

    hidden: Any
    race_head: Any  # to a mixture of `race_laws`
    race_laws: Any  # [laws, cells]: ln of each cell's chance in marked text
    surprisal_head: Any  # to a mixture of `SURPRISALS`, for schemes that run no race

    @classmethod
    def load(cls, path: Path) -> "Weights":
        with np.load(path) as arrays:
            return cls(**{name: array.astype(np.float64) for name, array in arrays.items()})

    def save(self, path: Path) -> None:
        halves = {f.name: getattr(self, f.name).astype(np.float16) for f in fields(self)}
        with written_whole(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, **halves)

    def race_chances(self, features: Any) -> Floats:
        """[tokens, cells]"""
        return self._mixture(features, self.race_head) @ softmax(self.race_laws)

    def surprisal_chances(self, features: Any) -> Floats:
        """[tokens, len(SURPRISALS)]"""
        return self._mixture(features, self.surprisal_head)

    def _mixture(self, features: Any, head: Any) -> Floats:
        return softmax(layer(np.tanh(layer(features, self.hidden)), head))


def layer(inputs: Any, weights: Any) -> Any:
    return inputs @ weights[:-1] + weights[-1]


def softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
