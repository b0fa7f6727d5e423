"""The mark inside `model.generate`.

transformers applies a `watermarking_config` after every other logits processor, which is where an
unbiased mark must go. It hands the config neither the model nor the decoding settings, so those
are found, by their types, among the variables of the calls that led here.
"""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pivotmark.errors import PivotmarkError, require_extra
from pivotmark.generate.sampler import Sampler
from pivotmark.keys.key import Key
from pivotmark.units.vocabulary import TokenizerFile


def for_transformers(key: Key, tokenizer: Any = None) -> "WatermarkingConfig":
    """What to pass to `model.generate` as `watermarking_config`, as often as you like.

    A key on words uses the tokenizer that was saved with the model, unless you give one.
    """
    require_extra("models", "for_transformers")
    return WatermarkingConfig(key.id, _Samplers(key, tokenizer))


def require_sampling(*, do_sample: Any, top_k: int | None, top_p: float | None) -> None:
    """Refuse settings under which the key could never choose."""
    if not do_sample or top_k == 1 or top_p == 0:
        raise PivotmarkError(
            "greedy decoding (temperature 0, top-k 1 or do_sample=False) leaves no choice for the "
            "key to make, so it can carry no mark; sample, at a temperature above 0"
        )


class _Samplers:
    """The key's sampler for each model that it meets."""

    def __init__(self, key: Key, tokenizer: Any) -> None:
        self._key, self._given = key, Sampler(key, tokenizer)
        self._by_model: dict[str, Sampler] | None = {} if tokenizer is None else None

    def of(self, model: str) -> Sampler:
        if self._by_model is None:
            return self._given
        if model not in self._by_model:
            is_found = False
            with suppress(PivotmarkError):
                is_found = bool(model and TokenizerFile.of(model))
            if not is_found and self._given.needs_vocabulary:
                raise PivotmarkError(
                    "a key on words must know what each token writes, and no tokenizer.json is "
                    "saved with this model: use for_transformers(key, tokenizer=tokenizer)"
                )
            self._by_model[model] = Sampler(self._key, model) if is_found else self._given
        return self._by_model[model]


@dataclass(frozen=True, repr=False, eq=False)
class WatermarkingConfig:
    """The interface of transformers' `BaseWatermarkingConfig`, which would print the secret.

    A saved or pickled copy holds no key. It loads, and refuses to write until it is replaced.
    """

    key_id: str
    _samplers: _Samplers | None = None

    def validate(self) -> None:
        """The key was checked when it was made."""

    def construct_processor(self, vocab_size: int, device: Any = None) -> Any:
        from transformers import ContinuousBatchingManager, GenerationConfig, PreTrainedModel

        from pivotmark.generate.transformers_processor import Processor

        if self._samplers is None:
            raise PivotmarkError(self._reminder)
        around = list(_variables_of_transformers())
        if any(isinstance(value, ContinuousBatchingManager) for value in around):
            raise PivotmarkError(
                "continuous batching (generate_batch) does not tell a logits processor which "
                "answer a row belongs to, so it cannot be marked: use model.generate, or serve "
                "the model behind `pivotmark proxy`"
            )
        configs = (value for value in around if isinstance(value, GenerationConfig))
        config = next((c for c in configs if c.watermarking_config is self), None)
        models = [value for value in around if isinstance(value, PreTrainedModel)]
        if config and config.is_assistant:
            _require_one_vocabulary(around, Processor, vocab_size)
            return lambda ids, scores: scores  # the main model's processor comes with the drafts
        if config:
            _require_markable(config)
        sampler = self._samplers.of(models[0].name_or_path if models else "")
        return Processor(sampler, vocab_size, bool(config and config.prompt_lookup_num_tokens))

    def to_dict(self) -> dict[str, str]:
        # transformers loads this as its own green list, which cannot start from a key of text.
        return {"hashing_key": self._reminder}

    @property
    def _reminder(self) -> str:
        return (
            f"this model was saved without its key ({self.key_id}): set "
            "model.generation_config.watermarking_config to pivotmark.for_transformers(key), "
            "or to None for unmarked text"
        )

    def __repr__(self) -> str:
        return f"for_transformers(<key {self.key_id}>)"

    def __reduce__(self) -> tuple[Any, ...]:
        return WatermarkingConfig, (self.key_id,)

    def __deepcopy__(self, memo: Any = None) -> "WatermarkingConfig":
        return self

    __copy__ = __deepcopy__


def _variables_of_transformers() -> Iterator[Any]:
    """The values in transformers' own calls on the stack, innermost first."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__", "").startswith("transformers."):
            yield from list(frame.f_locals.values())


def _require_markable(config: Any) -> None:
    require_sampling(do_sample=config.do_sample, top_k=config.top_k, top_p=config.top_p)
    if (config.num_beams or 1) > 1:
        raise PivotmarkError("beam search overrules the key's choices; use num_beams=1")
    if getattr(config, "assistant_ensemble_weight", None) is not None:
        raise PivotmarkError("assistant_ensemble_weight overrules the key's choices; leave it out")


def _require_one_vocabulary(around: list[Any], kind: Any, vocab_size: int) -> None:
    processors = (item for value in around if isinstance(value, list) for item in value)
    if any(isinstance(each, kind) and each.vocab_size != vocab_size for each in processors):
        raise PivotmarkError("an assistant_model must have the model's own tokenizer to be marked")
