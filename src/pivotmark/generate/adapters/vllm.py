"""The mark inside vLLM 0.36, as a logits processor of its V2 model runner.

vLLM runs a processor before temperature and truncation. This one applies them itself, picks the
token, and leaves it as the only one that can be drawn, which no later stage can change. A draft
token is then accepted exactly if it is the key's choice.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from vllm.v1.sample.ops.topk_topp_sampler import apply_top_k_top_p
from vllm.v1.worker.gpu.sample.logits_processor import LogitsProcessor

from pivotmark.errors import PivotmarkError
from pivotmark.generate.adapters.candidates import sample_among
from pivotmark.generate.sampler import Sampler
from pivotmark.generate.sequence import MarkedSequence
from pivotmark.generate.transformers_hook import require_sampling
from pivotmark.keys.key import Key

KEY_SETTING = "pivotmark_key"  # in --additional-config: the key file's path
_CANDIDATES = 256  # only these leave the device; an ordinary draw beyond them stands


@dataclass(slots=True, eq=False)
class _Answer:
    sequence: MarkedSequence
    rng: np.random.Generator
    prompt: int  # its hash
    ids: list[int] = field(default_factory=list)


@dataclass(slots=True)
class _Request:
    settings: Any
    rng: np.random.Generator
    answer: _Answer | None = None  # until its first token is due


class VllmProcessor(LogitsProcessor):
    def __init__(self, vllm_config: Any, req_states: Any) -> None:
        key = Key.load((vllm_config.additional_config or {}).get(KEY_SETTING)).with_payload(None)
        self._sampler = Sampler(key, vllm_config.model_config.tokenizer)
        self._states = req_states
        self._requests: dict[int, _Request] = {}  # by slot
        # A preempted request comes back in any slot, and must find what the key has spent on it.
        self._recent: deque[_Answer] = deque(maxlen=req_states.max_num_reqs)

    @classmethod
    def validate_params(cls, sampling_params: Any) -> None:
        asked = sampling_params
        if asked.structured_outputs is None:
            require_sampling(do_sample=asked.temperature > 0, top_k=asked.top_k, top_p=asked.top_p)
            if asked.logprobs is not None or asked.logprob_token_ids:
                raise PivotmarkError("log probabilities of a marked answer would reveal the key")

    def add_request(self, req_idx: int, sampling_params: Any) -> bool:
        if (earlier := self._requests.pop(req_idx, None)) and earlier.answer:
            self._recent.append(earlier.answer)
        if sampling_params.structured_outputs is not None or not sampling_params.temperature:
            return False
        # vLLM seeds NumPy alike in every worker, and they must all choose the same tokens.
        seed = np.random.randint(2**62) if sampling_params.seed is None else sampling_params.seed
        self._requests[req_idx] = _Request(sampling_params, np.random.default_rng(seed % 2**64))
        return True

    def apply(self, logits: torch.Tensor, ctx: Any) -> torch.Tensor:
        layout = (ctx.expanded_idx_mapping, ctx.pos, ctx.input_ids, ctx.expanded_local_pos)
        slots, positions, inputs, depths = (each.tolist() for each in layout)
        rows = [
            row
            for row, slot in enumerate(slots)
            # A prompt that is read in chunks gets logits after each, which are thrown away.
            if slot in self._requests and positions[row] + 1 >= self._states.prefill_len.np[slot]
        ]
        if not rows:
            return logits
        chosen: dict[int, int] = {}
        listed = _candidates(logits[rows], [self._requests[slots[row]] for row in rows])
        for row, drawn, tokens, scores in zip(rows, *listed, strict=True):
            if depths[row] and chosen.get(row - 1) != inputs[row]:
                continue  # it follows a draft token that will be rejected
            answer = self._answer(slots[row], positions[row], inputs[row])
            if drawn in tokens:
                chosen[row] = sample_among(answer.sequence, tokens, scores, logits.shape[1])
            else:
                chosen[row] = drawn
                answer.sequence.append(drawn)
            answer.ids.append(chosen[row])
        logits[list(chosen)] = -torch.inf
        logits[list(chosen), list(chosen.values())] = 0.0
        return logits

    def _answer(self, slot: int, position: int, last: int) -> _Answer:
        """The slot's answer, up to and with the token `last` at this position."""
        request, start = self._requests[slot], int(self._states.prompt_len.np[slot])
        answer, length = request.answer, position + 1 - start
        if answer and len(answer.ids) == length and answer.ids[-1:] == [last]:
            return answer
        # It is new or resumed, or vLLM overruled a token, as at the end of a thinking budget.
        known = [*self._states.all_token_ids.gpu[slot, :position].tolist(), last]
        prompt, ids = hash(tuple(known[:start])), known[start:]
        answer = answer or self._preempted(prompt, ids)
        answer = answer or _Answer(self._sampler.start(request.rng), request.rng, prompt)
        request.answer, request.rng = answer, answer.rng
        answer.sequence.follow(np.array(ids, np.uint32))
        answer.ids = ids
        return answer

    def _preempted(self, prompt: int, ids: list[int]) -> _Answer | None:
        if not ids:
            return None
        for answer in reversed(self._recent):
            if answer.prompt == prompt and answer.ids[: len(ids)] == ids:
                self._recent.remove(answer)
                return answer
        for request in self._requests.values():  # its old slot may not have been taken yet
            if (left := request.answer) and left.prompt == prompt and left.ids == ids:
                request.answer = None
                return left
        return None


def _candidates(logits: torch.Tensor, requests: list[_Request]) -> tuple[list[int], Any, Any]:
    """For each row as vLLM would shape it: an ordinary draw, the likeliest tokens, their logits."""
    size, asked = logits.shape[1], [request.settings for request in requests]
    logits = logits / logits.new_tensor([each.temperature for each in asked])[:, None]
    floors = logits.amax(1) + logits.new_tensor([each.min_p for each in asked]).log()
    logits.masked_fill_(logits < floors[:, None], -torch.inf)
    top_k = [each.top_k if 0 < each.top_k < size else size for each in asked]
    top_p = [each.top_p for each in asked]
    logits = apply_top_k_top_p(
        logits,
        logits.new_tensor(top_k, dtype=torch.int32) if min(top_k) < size else None,
        logits.new_tensor(top_p) if min(top_p) < 1 else None,
    )
    totals = logits.softmax(1).cumsum(1, dtype=torch.float64)
    shares = totals.new_tensor([1 - request.rng.random() for request in requests])
    drawn = torch.searchsorted(totals, shares[:, None] * totals[:, -1:])[:, 0]
    scores, tokens = logits.topk(min(_CANDIDATES, size))
    return drawn.tolist(), tokens.cpu().numpy(), scores.cpu().numpy()
