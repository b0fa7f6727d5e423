"""Drafts for the candidate loop, from a transformers model."""

from collections.abc import Callable, Sequence
from typing import Any

from pivotmark.generate.sequence import MarkedSequence, sample_each
from pivotmark.models import LanguageModel, before_stop, torch
from pivotmark.schemes.selector import Draft
from pivotmark.units.pieces import ending_of


class DraftMark:
    """Draws each draft under a step sampler, as transformers' `watermarking_config`."""

    def __init__(self, answers: list[MarkedSequence]) -> None:
        self._answers = answers
        self._drafts: list[MarkedSequence] = []

    def fork(self, count: int) -> "DraftMark":
        self._drafts = [fork for answer in self._answers for fork in answer.forks(count)]
        return self

    def keep(self, rows: Sequence[int], lengths: Sequence[int]) -> None:
        self._answers = [self._drafts[row] for row in rows]
        for answer, length in zip(self._answers, lengths, strict=True):
            answer.roll_back(length)

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        tokens = input_ids.new_tensor(sample_each(self._drafts, scores))
        return torch.full_like(scores, -torch.inf).scatter_(1, tokens[:, None], 0.0)

    def construct_processor(self, vocab_size: int, device: Any = None) -> "DraftMark":
        return self

    def validate(self) -> None:
        """The key was checked when it was made."""

    def __deepcopy__(self, memo: Any) -> "DraftMark":
        return self


class TransformersDrafter:
    """`generate` is the model's own, with the settings to draft under."""

    def __init__(
        self,
        model: LanguageModel,
        generate: Callable[..., Any],
        inputs: Any,
        mark: DraftMark | None = None,
    ) -> None:
        self._model, self._generate, self._mark = model, generate, mark
        self._prompts, self._masks = inputs["input_ids"], inputs["attention_mask"]
        self._written: list[tuple[int, ...]] = [() for _ in self._prompts]
        self._drafts: list[list[Draft]] = []
        self._cache: Any = None
        self._cached_rows: list[int] = []  # of each answer
        self._cached_length = 0  # of the last drafts

    @torch.no_grad()
    def draft(self, count: int, most_tokens: int, by_sentence: bool) -> list[list[Draft]]:
        inputs = {name: rows.repeat_interleave(count, 0) for name, rows in self._inputs().items()}
        if self._cache is not None:
            rows = torch.tensor(self._cached_rows, device=self._prompts.device)
            self._cache.reorder_cache(rows.repeat_interleave(count))
        if self._mark:
            inputs["watermarking_config"] = self._mark.fork(count)
        output = self._generate(
            **inputs,
            cache=self._cache,
            max_new_tokens=most_tokens,
            stopping_criteria=[self._at_sentence_end] if by_sentence else None,
            return_dict_in_generate=True,
        )
        new = output.sequences[:, inputs.get("decoder_input_ids", inputs["input_ids"]).shape[1] :]
        self._cache, self._cached_length = output.cache, new.shape[1]
        self._drafts = [
            [self._draft_of(written, ids, by_sentence) for ids in own.tolist()]
            for written, own in zip(self._written, new.split(count), strict=True)
        ]
        return self._drafts

    def keep(self, choices: Sequence[int | None]) -> None:
        kept = {row: choice for row, choice in enumerate(choices) if choice is not None}
        drafts = {row: self._drafts[row][choice] for row, choice in kept.items()}
        if any(draft.length < self._cached_length for draft in drafts.values()):
            self._cache = None  # it holds the padding after that draft's end
        self._cached_rows = [row * len(self._drafts[row]) + choice for row, choice in kept.items()]
        self._written = [self._written[row] + draft.ids for row, draft in drafts.items()]
        self._prompts, self._masks = self._prompts[list(kept)], self._masks[list(kept)]
        if self._mark:
            self._mark.keep(self._cached_rows, [len(ids) for ids in self._written])

    def _inputs(self) -> dict[str, Any]:
        """Each prompt with its answer so far, which must end at the right edge."""
        prompts, longest = self._prompts, max(map(len, self._written))
        if self._model.is_seq2seq:
            start = self._model.network.generation_config.decoder_start_token_id
            decoded = prompts.new_tensor([[start, *ids] for ids in self._written])
            return {
                "input_ids": prompts,
                "attention_mask": self._masks,
                "decoder_input_ids": decoded,
            }
        tokens, masks, pad = [], [], self._model.tokenizer.pad_token_id
        for prompt, mask, ids in zip(prompts.tolist(), self._masks.tolist(), self._written):  # noqa: B905
            tokens.append([pad] * (longest - len(ids)) + prompt + list(ids))
            masks.append([0] * (longest - len(ids)) + mask + [1] * len(ids))
        inputs = {"input_ids": tokens, "attention_mask": masks}
        return {name: prompts.new_tensor(rows) for name, rows in inputs.items()}

    def _draft_of(self, written: tuple[int, ...], ids: list[int], by_sentence: bool) -> Draft:
        if by_sentence:
            ids = next((ids[: at + 1] for at, token in enumerate(ids) if self._ends(token)), ids)
        said = before_stop(ids, self._model.stop_ids)
        # Some tokenizers drop the space before the first token that they decode.
        decode, lead = self._model.tokenizer.decode, list(written[-4:])
        text = decode(lead + said)[len(decode(lead)) :]
        return Draft(text, tuple(said), len(said), ended=len(said) < len(ids))

    def _ends(self, token: int) -> bool:
        return bool(ending_of(self._model.tokenizer.decode([token])))

    def _at_sentence_end(self, ids: Any, scores: Any, **_: Any) -> Any:
        return torch.tensor([self._ends(last) for last in ids[:, -1].tolist()], device=ids.device)
