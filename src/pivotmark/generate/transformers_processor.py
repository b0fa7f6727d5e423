"""The logits processor: it picks the token, and leaves it as the only one that can be drawn."""

import warnings
from typing import Any

import numpy as np
import torch

from pivotmark.errors import UnmarkedWarning
from pivotmark.generate.sampler import Sampler

_PATIENCE = 32  # tokens, after which a mark that has not begun is worth a warning


class Processor:
    """Lives for one call of `generate`."""

    def __init__(self, sampler: Sampler, vocab_size: int, looks_up: bool) -> None:
        self._sampler, self.vocab_size = sampler, vocab_size
        # Drawn from torch's generator, so that `set_seed` repeats an answer.
        self._state = sampler.new_state(int(torch.randint(2**62, ())))
        self._astray = sampler.new_state(self._state.rng, free_bits=0)
        self._prompt_length: int | None = None
        # Prompt lookup tries each draft on made-up logits first, and drops one that gets -inf.
        self._barred = -1e30 if looks_up else -np.inf
        self._warned = False

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        if self._prompt_length is None:
            self._prompt_length = input_ids.shape[1]
        ids, state = input_ids[:, self._prompt_length :].cpu().numpy(), self._state
        if len(ids) == len(state.sequences) == 1:  # only a lone answer comes with drafts
            if state.sequences[0].starts_with(ids[0]):
                state.sequences[0].roll_back(ids.shape[1])
            else:
                # A draft goes on past a token that the key did not choose. It will be rejected
                # there, and the answer will go on from the key's choice, which must stay as it is.
                state = self._astray
        tokens = self._sampler.sample(scores, ids, state)
        is_late = state is self._state and ids.shape[1] >= _PATIENCE and not self._warned
        if is_late and all(sequence.in_opening for sequence in state.sequences):
            self._warned = True
            warnings.warn(
                f"the first {_PATIENCE} tokens carry no mark: the model had almost no choice. A "
                "higher temperature or top_p gives it more",
                UnmarkedWarning,
                stacklevel=2,
            )
        return scores.new_full(scores.shape, self._barred).scatter_(1, tokens[:, None], 0.0)
