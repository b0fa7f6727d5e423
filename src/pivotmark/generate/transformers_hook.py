"""The mark inside `model.generate`.

transformers applies a `watermarking_config` after every other logits processor, which is where an
unbiased mark must go. Ours picks the token and leaves it as the only one that can be drawn.
"""

import inspect
from dataclasses import dataclass
from typing import Any

from pivotmark.errors import PivotmarkError, require_extra
from pivotmark.generate.sampler import Sampler
from pivotmark.keys.key import Key


def for_transformers(key: Key) -> "WatermarkingConfig":
    """What to pass to `model.generate` as `watermarking_config`, as often as you like."""
    require_extra("models", "for_transformers")
    return WatermarkingConfig(Sampler(key), key)


def require_sampling(*, do_sample: Any, top_k: int | None, top_p: float | None) -> None:
    """Refuse settings under which the key could never choose."""
    if not do_sample or top_k == 1 or top_p == 0:
        raise PivotmarkError(
            "greedy decoding (temperature 0, top-k 1 or do_sample=False) leaves no choice for the "
            "key to make, so it can carry no mark; sample, at a temperature above 0"
        )


@dataclass(frozen=True, repr=False)
class WatermarkingConfig:
    """The interface of transformers' `BaseWatermarkingConfig`, which would print the secret."""

    sampler: Sampler
    key: Key

    def validate(self) -> None:
        """The key was checked when it was made."""

    def construct_processor(self, vocab_size: int, device: Any = None) -> "_Processor":
        # transformers passes no decoding settings here, and greedy search would silently turn
        # into sampling; its calling frame is the only place to see them.
        frame = inspect.currentframe()
        config = frame and frame.f_back and frame.f_back.f_locals.get("generation_config")
        if config:
            require_sampling(do_sample=config.do_sample, top_k=config.top_k, top_p=config.top_p)
            if (config.num_beams or 1) > 1:
                raise PivotmarkError("beam search overrules the key's choices; use num_beams=1")
        return _Processor(self.sampler)

    def to_dict(self) -> dict[str, str]:
        return {"pivotmark_key": self.key.name, "id": self.key.id}

    def __repr__(self) -> str:
        return f"for_transformers({self.key!r})"

    def __deepcopy__(self, memo: Any) -> "WatermarkingConfig":
        return self


class _Processor:
    """Lives for one call of `generate`."""

    def __init__(self, sampler: Sampler) -> None:
        import torch

        # Drawn from torch's generator, so that `set_seed` repeats an answer.
        self._state = sampler.new_state(int(torch.randint(2**62, ())))
        self._sampler = sampler
        self._prompt_length: int | None = None

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        if self._prompt_length is None:
            self._prompt_length = input_ids.shape[1]
        tokens = self._sampler.sample(scores, input_ids[:, self._prompt_length :], self._state)
        return scores.new_full(scores.shape, float("-inf")).scatter_(1, tokens[:, None], 0.0)
