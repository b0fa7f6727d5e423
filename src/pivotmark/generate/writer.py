"""Marked answers from a transformers model."""

import math
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pivotmark.errors import PivotmarkError
from pivotmark.generate.transformers_hook import for_transformers, require_sampling
from pivotmark.keys.key import Key

BATCH = 32


@dataclass(frozen=True, slots=True)
class Sampling:
    temperature: float = 0.7
    max_tokens: int = 200
    top_k: int = 0  # 0 keeps every token
    top_p: float = 1.0

    def __post_init__(self) -> None:
        if not 0 <= self.temperature < math.inf:
            raise PivotmarkError("the temperature must be a number above 0")
        if self.max_tokens < 1 or self.top_k < 0 or not 0 <= self.top_p <= 1:
            raise PivotmarkError("max-tokens must be 1 or more, top-k 0 or more, top-p up to 1")
        require_sampling(do_sample=self.temperature > 0, top_k=self.top_k, top_p=self.top_p)


@dataclass(frozen=True, slots=True)
class Answer:
    prompt: str
    text: str
    ids: list[int]


class Writer:
    """A model that answers prompts under a key, or without one for comparison."""

    def __init__(self, model: str, seed: int | None = None) -> None:
        from pivotmark.models import LanguageModel, torch

        self.model = LanguageModel.load(model)
        torch.manual_seed(secrets.randbits(63) if seed is None else seed)

    @staticmethod
    def batches(prompts: Sequence[str]) -> Iterator[Sequence[str]]:
        return (prompts[start : start + BATCH] for start in range(0, len(prompts), BATCH))

    def answers(
        self,
        prompts: Sequence[str],
        key: Key | None,
        sampling: Sampling,
        on_step: Callable[[int], None] | None = None,
    ) -> list[Answer]:
        """One answer per prompt. `on_step(1)` is called for each token of each batch."""
        if key:
            key.vocabulary.require_same(self.model.name, "the model")
        answers = []
        for batch in self.batches(prompts):
            for prompt, ids in zip(batch, self._ids(batch, key, sampling, on_step), strict=True):
                answers.append(Answer(prompt, self.model.tokenizer.decode(ids), ids))
        return answers

    def _ids(
        self,
        prompts: Sequence[str],
        key: Key | None,
        sampling: Sampling,
        on_step: Callable[[int], None] | None,
    ) -> list[list[int]]:
        from pivotmark.generate.drafts import WaterMax, before_stop, best_of_drafts

        inputs, stop_ids = self.model.inputs(prompts), set(self.model.stop_ids)
        length = inputs["input_ids"].shape[1]
        if length + sampling.max_tokens > self.model.max_positions:
            raise PivotmarkError(
                f"a prompt of {length} tokens and {sampling.max_tokens} new ones exceed the "
                f"{self.model.max_positions} that {self.model.name} can hold"
            )

        def report(ids: Any, scores: Any) -> Any:
            if on_step:
                on_step(1)
            return scores

        generate = partial(
            self.model.network.generate,
            do_sample=True,
            temperature=float(sampling.temperature),
            top_k=sampling.top_k,
            top_p=sampling.top_p,
            pad_token_id=self.model.tokenizer.pad_token_id,
            logits_processor=[report],
        )
        if key and isinstance(key.scheme, WaterMax):
            return best_of_drafts(generate, inputs, key.scheme, sampling.max_tokens, stop_ids)
        output = generate(
            **inputs,
            max_new_tokens=sampling.max_tokens,
            watermarking_config=for_transformers(key) if key else None,
        )
        return [before_stop(row, stop_ids) for row in output[:, length:].tolist()]
