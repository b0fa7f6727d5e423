"""Marked answers from a transformers model."""

import math
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pivotmark.errors import PivotmarkError
from pivotmark.generate.candidates import select
from pivotmark.generate.sampler import Sampler
from pivotmark.generate.transformers_hook import for_transformers, require_sampling
from pivotmark.keys.key import Key
from pivotmark.schemes.selector import Selector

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

        self.model = LanguageModel.load(model, allow_seq2seq=True)
        torch.manual_seed(secrets.randbits(63) if seed is None else seed)

    @staticmethod
    def batches(prompts: Sequence[str]) -> Iterator[Sequence[str]]:
        return (prompts[start : start + BATCH] for start in range(0, len(prompts), BATCH))

    def answers(
        self,
        prompts: Sequence[str],
        key: Key | None,
        sampling: Sampling = Sampling(),
        on_step: Callable[[int], None] | None = None,
    ) -> list[Answer]:
        """One answer per prompt. `on_step(1)` is called for each token of each batch."""
        if key:
            key.require_active()
            key.require_model(self.model.name)
        generate = self._generate(sampling, on_step)
        # Special tokens spell nothing to a key on words, so they must not stand in its text.
        plain = self.model.is_seq2seq or bool(key and not key.vocabulary)
        written: list[list[int]] = []
        if key and isinstance(key.scheme, Selector):
            # A decoder that reads no prompt cannot be padded on the left.
            for batch in [[p] for p in prompts] if self.model.is_seq2seq else self.batches(prompts):
                written += self._selected(batch, generate, key, key.scheme, sampling.max_tokens)
        else:
            mark = for_transformers(key, self.model.tokenizer) if key else None
            for batch in self.batches(prompts):
                written += self._sampled(batch, generate, mark, sampling.max_tokens)
        return [
            Answer(prompt, self.model.tokenizer.decode(ids, skip_special_tokens=plain), ids)
            for prompt, ids in zip(prompts, written, strict=True)
        ]

    def _generate(self, sampling: Sampling, on_step: Callable[[int], None] | None) -> Any:
        def report(ids: Any, scores: Any) -> Any:
            if on_step:
                on_step(1)
            return scores

        return partial(
            self.model.network.generate,
            do_sample=True,
            num_beams=1,
            temperature=float(sampling.temperature),
            top_k=sampling.top_k,
            top_p=sampling.top_p,
            pad_token_id=self.model.tokenizer.pad_token_id,
            logits_processor=[report],
        )

    def _inputs(self, prompts: Sequence[str], max_tokens: int) -> Any:
        inputs = self.model.inputs(prompts)
        length = inputs["input_ids"].shape[1]
        needed = max(length, max_tokens) if self.model.is_seq2seq else length + max_tokens
        if needed > self.model.max_positions:
            raise PivotmarkError(
                f"a prompt of {length} tokens and {max_tokens} new ones exceed the "
                f"{self.model.max_positions} that {self.model.name} can hold"
            )
        return inputs

    def _sampled(
        self, prompts: Sequence[str], generate: Any, mark: Any, max_tokens: int
    ) -> list[list[int]]:
        from pivotmark.models import before_stop

        inputs = self._inputs(prompts, max_tokens)
        output = generate(**inputs, max_new_tokens=max_tokens, watermarking_config=mark)
        start = 1 if self.model.is_seq2seq else inputs["input_ids"].shape[1]
        return [before_stop(row, self.model.stop_ids) for row in output[:, start:].tolist()]

    def _selected(
        self, prompts: Sequence[str], generate: Any, key: Key, scheme: Selector, max_tokens: int
    ) -> list[list[int]]:
        from pivotmark.generate.transformers_drafts import DraftMark, TransformersDrafter, torch

        rng, mark = np.random.default_rng(int(torch.randint(2**62, ()))), None
        if scheme.under:
            sampler = Sampler(key.layers[0], self.model.tokenizer)
            mark = DraftMark([sampler.start(rng) for _ in prompts])
        drafter = TransformersDrafter(self.model, generate, self._inputs(prompts, max_tokens), mark)
        written: list[list[int]] = [[] for _ in prompts]
        for answer, draft in select(drafter, scheme, len(prompts), max_tokens, rng):
            written[answer] += draft.ids
        return written
