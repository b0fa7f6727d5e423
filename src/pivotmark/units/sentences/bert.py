"""BERT's forward pass (Devlin et al. 2019) in float32, so that verifying needs no PyTorch."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

_HEADS, _LAYERS = 12, 12
_WORDS = "embeddings.word_embeddings.weight"
_TOGETHER = 256  # pieces; their hidden values stay in the processor's cache


class Bert:
    """Only the rows that are needed are read of the table of pieces, which is most of the file."""

    def __init__(self, path: Path) -> None:
        self._file: Any = safe_open(path, "numpy")
        names = [name for name in self._file.keys() if name != _WORDS]  # noqa: SIM118
        self._weights = {name: self._file.get_tensor(name) for name in names}

    def states(self, rows: Sequence[Sequence[int]]) -> list[Any]:
        """The last layer's [pieces, 384] for each row of ids. No row is padded."""
        found: list[Any] = []
        group: list[Sequence[int]] = []
        for index, row in enumerate(rows, 1):
            group.append(row)
            if index == len(rows) or sum(map(len, group)) >= _TOGETHER:
                found += self._forward(group)
                group = []
        return found

    def _forward(self, rows: Sequence[Sequence[int]]) -> list[Any]:
        table, cuts = self._file.get_slice(_WORDS), np.cumsum([len(row) for row in rows])[:-1]
        x = np.concatenate([table[piece : piece + 1] for row in rows for piece in row])
        places = np.concatenate([np.arange(len(row)) for row in rows])
        x += self._weights["embeddings.position_embeddings.weight"][places]
        x += self._weights["embeddings.token_type_embeddings.weight"][0]
        x = self._normed("embeddings", x)
        for layer in (f"encoder.layer.{index}" for index in range(_LAYERS)):
            asked = [
                self._dense(f"{layer}.attention.self.{n}", x) for n in ("query", "key", "value")
            ]
            seen = np.concatenate(list(map(_attended, *(np.split(part, cuts) for part in asked))))
            x += self._dense(f"{layer}.attention.output.dense", seen)
            x = self._normed(f"{layer}.attention.output", x)
            inner = _gelu(self._dense(f"{layer}.intermediate.dense", x))
            x = self._normed(f"{layer}.output", x + self._dense(f"{layer}.output.dense", inner))
        return np.split(x, cuts)

    def _dense(self, name: str, x: Any) -> Any:
        y = x @ self._weights[f"{name}.weight"].T
        y += self._weights[f"{name}.bias"]
        return y

    def _normed(self, name: str, x: Any) -> Any:
        x -= x.mean(1, keepdims=True)
        x /= np.sqrt(np.square(x).mean(1, keepdims=True) + 1e-12)
        x *= self._weights[f"{name}.LayerNorm.weight"]
        x += self._weights[f"{name}.LayerNorm.bias"]
        return x


def _attended(*projections: Any) -> Any:
    query, key, value = (x.reshape(len(x), _HEADS, -1).swapaxes(0, 1) for x in projections)
    weights = query @ key.swapaxes(1, 2) / math.sqrt(query.shape[2])
    weights = np.exp(weights - weights.max(2, keepdims=True))
    mixed = weights @ value / weights.sum(2, keepdims=True)
    return mixed.swapaxes(0, 1).reshape(projections[0].shape)


def _gelu(x: Any) -> Any:
    """By Hendrycks and Gimpel's tanh form, within 5e-4 of erf's and many times faster."""
    y = np.square(x)
    y *= 0.044715 * math.sqrt(2 / math.pi)
    y += math.sqrt(2 / math.pi)
    y *= x
    np.tanh(y, out=y)
    y += 1
    y *= x
    y *= 0.5
    return y
