"""Pivots that the papers' authors published, as a folder of .npz files (docs/reference/lab.md)."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pivotmark.arrays import Bools, Floats
from pivotmark.errors import PivotmarkError
from pivotmark.stats import marked
from pivotmark.stats.testing.single import checked_pivots

_GREEN_RATE, _GREEN_BIAS = 0.25, 2.0


@dataclass(frozen=True, slots=True)
class Stored:
    """One file's texts, a row each. `pivots` are uniform in unmarked text, and large if marked."""

    path: Path
    pivots: Floats
    law: marked.MarkedLaw
    arrays: dict[str, Any]

    @property
    def name(self) -> str:
        return self.path.stem.partition("_")[2].replace("_", " ")

    @property
    def new(self) -> Bools:
        """False for a repeat. Under Gumbel-max only a repeated context and token is one."""
        return self.array("first_pair" if self.law is marked.GUMBEL else "first_context")

    def array(self, name: str) -> Any:
        if name not in self.arrays:
            raise PivotmarkError(f"{self.path} has no array {name!r}")
        return self.arrays[name]


def stored(folder: str, pattern: str) -> Iterator[Stored]:
    paths = sorted(Path(folder).glob(f"{pattern}.npz"))
    if not paths:
        raise PivotmarkError(f"found no {pattern}.npz in the folder {folder}")
    return map(_read, paths)


def _read(path: Path) -> Stored:
    try:
        with np.load(path) as file:
            arrays = dict(file)
        pivots, law = _uniform(arrays)
        checked_pivots(pivots.ravel())
        masks = [arrays[n] for n in ("first_pair", "first_context", "watermarked") if n in arrays]
        if pivots.ndim < 2 or any(m.shape != pivots.shape or m.dtype != bool for m in masks):
            raise PivotmarkError("it needs a row per text, and boolean masks of the same shape")
    except Exception as error:  # zip, zlib and NumPy each fail in their own way
        cause = error if isinstance(error, PivotmarkError) else "it is not a sound .npz file"
        raise PivotmarkError(f"cannot read {path}: {cause}") from None
    return Stored(path, pivots, law, arrays)


def _uniform(arrays: dict[str, Any]) -> tuple[Floats, marked.MarkedLaw]:
    if "y" in arrays:
        return arrays["y"].astype(float), marked.GUMBEL
    if "score" in arrays:
        return -np.expm1(-arrays["score"].astype(float)), marked.GUMBEL
    if "d" in arrays:
        return (1 - arrays["d"].astype(float)) ** 2, marked.INVERSE
    if "green" in arrays:
        ties = np.random.default_rng(0).random(arrays["green"].shape)
        pivots = np.where(arrays["green"], 1 - ties * _GREEN_RATE, ties * (1 - _GREEN_RATE))
        return pivots, marked.green_list(_GREEN_RATE, _GREEN_BIAS)
    raise PivotmarkError("it has no array y, score, d or green")
