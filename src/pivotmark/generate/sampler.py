"""Marked tokens from logits, in any generation loop."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pivotmark.arrays import TokenIds
from pivotmark.errors import PivotmarkError
from pivotmark.generate.sequence import MarkedSequence, readable, sample_each
from pivotmark.generate.spellings import spellings
from pivotmark.keys.key import Key
from pivotmark.schemes.selector import Selector

FREE_BITS = 7.0

Seed = int | np.random.Generator | None


@dataclass(slots=True)
class State:
    """The sequences of one batch. Row i must stay sequence i."""

    rng: np.random.Generator
    free_bits: float = FREE_BITS
    sequences: list[MarkedSequence] = field(default_factory=list)


class Sampler:
    """Draws each next token from the model's distribution, using the key's numbers.

    To sample from logits, a key on words needs the model's `vocabulary`: a tokenizer's name, a
    transformers tokenizer, or a list of the text or bytes that each token writes.
    """

    def __init__(self, key: Key, vocabulary: Any = None) -> None:
        key.require_active()
        if isinstance(vocabulary, str):
            key.require_model(vocabulary, "the model")
        self.key, self._scheme = key, key.scheme
        if isinstance(self._scheme, Selector):
            other = "`key.layers[0]`, its mark on words" if key.layer else "a key of another scheme"
            raise PivotmarkError(
                f"{self._scheme.name} chooses among whole drafts, so it cannot mark one token at a "
                f"time: use `pivotmark generate` or pivotmark.Writer, or {other}"
            )
        self._new_memory = self._scheme.memories(None)
        self._pieces: tuple[bytes, ...] | None = None
        if self._new_memory and vocabulary is not None:
            self._pieces = spellings(vocabulary)
            self._new_memory = self._scheme.memories(self._pieces)

    @property
    def needs_vocabulary(self) -> bool:
        """Whether only candidates given as text can be marked, and logits cannot."""
        return self._new_memory is not None and self._pieces is None

    def start(self, seed: Seed = None, *, free_bits: float = FREE_BITS) -> MarkedSequence:
        """A new sequence; a `seed` makes it repeatable."""
        memory = self._new_memory() if self._new_memory else None
        rng = np.random.default_rng(seed)
        return MarkedSequence(self._scheme, memory, self._pieces, rng, free_bits)

    def new_state(self, seed: Seed = None, *, free_bits: float = FREE_BITS) -> State:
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
        histories = _histories(ids, len(logits))
        if state is not None:
            tokens = sample_each(self._following(histories, state), logits)
        elif self._new_memory is None:
            contexts = [self._scheme.source.next_context(history) for history in histories]
            tokens = readable(logits, self._scheme).sample(contexts, np.random.default_rng())
        else:
            raise PivotmarkError(
                "a key on words remembers each sequence's earlier steps: pass a state from "
                "`new_state()`, or use `start()`"
            )
        if hasattr(logits, "detach"):
            import torch

            return torch.tensor(tokens, dtype=torch.long, device=logits.device)
        return np.array(tokens, np.int64)

    def _following(self, histories: list[TokenIds], state: State) -> list[MarkedSequence]:
        state.sequences = state.sequences or [
            self.start(state.rng, free_bits=state.free_bits) for _ in histories
        ]
        if len(state.sequences) != len(histories):
            raise PivotmarkError(
                f"this state holds {len(state.sequences)} sequences, but the logits have "
                f"{len(histories)}; make a new state for each batch"
            )
        for sequence, history in zip(state.sequences, histories, strict=True):
            # A caller may pass only the last few ids, which must not start the opening anew.
            sequence.follow(history, keep_opening=True)
        return state.sequences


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
