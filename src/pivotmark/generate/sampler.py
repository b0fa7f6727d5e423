"""Marked tokens from logits, in any generation loop."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pivotmark.arrays import TokenIds
from pivotmark.errors import PivotmarkError
from pivotmark.generate.rows import rows_of
from pivotmark.keys.key import Key
from pivotmark.randomness.steps import ends_in_repeat

FREE_BITS = 7.0


@dataclass(slots=True)
class State:
    """What a batch of sequences carries from step to step. Row i must stay sequence i.

    A sequence is sampled freely until its tokens' surprisal reaches `free_bits`, so that one
    prompt gets many answers. `rng` makes every draw that the key does not decide.
    """

    rng: np.random.Generator
    free_bits: float = FREE_BITS
    spent_bits: list[float] = field(default_factory=list)


class Sampler:
    """Draws each next token from the model's distribution, using the key's numbers."""

    def __init__(self, key: Key) -> None:
        key.scheme.require_stepwise()
        self.key = key
        self._scheme = key.scheme

    def new_state(self, seed: int | None = None, *, free_bits: float = FREE_BITS) -> State:
        """The state for one batch of new sequences; a `seed` makes them repeatable."""
        return State(np.random.default_rng(seed), free_bits)

    def sample(self, logits: Any, ids: Any, state: State | None = None) -> Any:
        """The next token of each sequence, as an array or tensor like `logits`.

        `logits` is [batch, vocabulary], after temperature, top-k and top-p. `ids` is
        [batch, generated so far], without the prompt; its rows may differ in length.
        """
        logits = logits if hasattr(logits, "ndim") else np.asarray(logits)
        if logits.ndim == 1:
            return self.sample(logits[None], ids, state)[0]
        rows = rows_of(logits, self._scheme)
        histories = _histories(ids, len(logits))
        state = state or State(np.random.default_rng(), free_bits=0.0)
        state.spent_bits = state.spent_bits or [0.0] * len(histories)
        if len(state.spent_bits) != len(histories):
            raise PivotmarkError(
                f"this state holds {len(state.spent_bits)} sequences, but the logits have "
                f"{len(histories)}; make a new state for each batch"
            )
        opening = [row for row, spent in enumerate(state.spent_bits) if spent < state.free_bits]
        contexts = [
            None if spent < state.free_bits else self._fresh_context(history)
            for spent, history in zip(state.spent_bits, histories, strict=True)
        ]
        tokens = rows.sample(contexts, state.rng)
        for row in opening:
            state.spent_bits[row] += rows.surprisal(row, tokens[row]) / math.log(2)
        return rows.like_logits(tokens)

    def _fresh_context(self, history: TokenIds) -> TokenIds | None:
        """The context to key this step with, or None for a free step."""
        source = self._scheme.source
        if len(history) < source.width:
            return None
        if not source.marks_repeats and ends_in_repeat(history, source.width):
            return None
        return history[None, len(history) - source.width :]


def _histories(ids: Any, batch: int) -> list[TokenIds]:
    ids = ids.cpu().numpy() if hasattr(ids, "cpu") else ids
    if len(ids) == 0:
        ids = [()] * batch
    elif not hasattr(ids[0], "__len__") or getattr(ids[0], "ndim", 1) == 0:
        ids = [ids]
    if len(ids) != batch:
        raise PivotmarkError(f"the logits have {batch} rows, but ids has {len(ids)}")
    if isinstance(ids, np.ndarray) and ids.ndim == 2:
        return list(_token_ids(ids))
    return [_token_ids(np.asarray(row.cpu() if hasattr(row, "cpu") else row)) for row in ids]


def _token_ids(ids: Any) -> TokenIds:
    if ids.size and (ids.dtype.kind not in "iu" or ids.min() < 0 or ids.max() >= 2**32):
        raise PivotmarkError("ids must be token ids: whole numbers from 0")
    return np.ascontiguousarray(ids, np.uint32)
