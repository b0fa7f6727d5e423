"""A beam search for paraphrases that are likely, close to their original, and marked.

A faithful paraphrase leaves a sampler almost no choice, so sampling under the key marks it only
faintly. But one changed word draws the next few pivots afresh, and a search can keep the best.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pivotmark.arrays import Floats, Ints
from pivotmark.errors import PivotmarkError
from pivotmark.keys.key import Key
from pivotmark.models import LanguageModel, before_stop, torch
from pivotmark.rewrite.edits import Edits
from pivotmark.rewrite.fixed import to_keep
from pivotmark.rewrite.outcome import LENGTHS, Part
from pivotmark.rewrite.strength import strengths
from pivotmark.schemes.scheme import Scheme
from pivotmark.units.batch import TokenBatch

_PROMPTS = (
    "Paraphrase this text. Keep every fact, name and number.\n\n",
    "Rewrite this text with a few different words. Keep every fact, name and number.\n\n",
)
_BEAMS = 6
_CHOICES = 8  # the key chooses among so many next tokens

# In nats, beside the model's log probability.
_ADDED, _LOST = 1.1, 0.9  # for a token, times the part's caution
_LOST_FIXED = 4.0  # for one of a name, number, quotation, denial or code
_PER_STRENGTH = 1.7
_FARTHEST = 4.5  # no strength buys a token that lies this far below the best


@dataclass(frozen=True, slots=True)
class _Steering:
    """A logits processor. Beam search sums what it returns."""

    scheme: Scheme
    edits: list[Edits]  # of each part
    enough: Floats  # [beams, 1]
    start: int  # of the paraphrase, after the prompt
    stop_ids: list[int]

    def __call__(self, ids: Any, log_probs: Any) -> Any:
        written = ids[:, self.start :].cpu().numpy()
        costs = np.empty(log_probs.shape, np.float32)
        for beam, own in enumerate(written):
            self.edits[beam // _BEAMS].fill_costs(own, self.stop_ids, costs[beam])
        top = (log_probs - torch.from_numpy(costs).to(log_probs)).topk(_CHOICES)
        gains = self._gains(written, top.indices.cpu().numpy())
        scores = top.values + _PER_STRENGTH * torch.from_numpy(gains).to(log_probs)
        scores[top.values < top.values[:, :1] - _FARTHEST] = -torch.inf
        return torch.full_like(log_probs, -torch.inf).scatter(1, top.indices, scores)

    def _gains(self, written: Ints, choices: Ints) -> Floats:
        """Strength past what is enough counts for nothing, or the search would ramble for more."""
        longer = np.column_stack([written.repeat(_CHOICES, 0), choices.ravel()])
        before, after = (
            strengths(self.scheme, TokenBatch.of(list(rows))).reshape(len(written), -1)
            for rows in (written, longer)
        )
        gains = after.clip(max=self.enough) - before.clip(max=self.enough)
        return np.where(np.isin(choices, self.stop_ids), 0, gains)


class Search:
    def __init__(self, model: str, key: Key) -> None:
        self._model, self._scheme = LanguageModel.load(model), key.scheme
        if not self._model.tokenizer.chat_template:
            raise PivotmarkError(
                f"{model} has no chat template, so it cannot be asked to paraphrase; "
                "choose an instruction-tuned model"
            )
        self._tokenizer = key.unit
        # After a line break a model only comments on its work.
        self._stop_ids = [*self._model.stop_ids, int(self._ids(["\n"])[-1])]

    def __call__(self, parts: Sequence[Part]) -> list[list[str]]:
        """Several paraphrases of each part, the best first."""
        edits = list(map(self._edits, parts))
        prompts = [_PROMPTS[len(p.attempts) % len(_PROMPTS)] + p.original for p in parts]
        inputs = self._model.inputs(prompts)
        start = inputs["input_ids"].shape[1]
        enough = np.repeat([[part.enough] for part in parts], _BEAMS, 0)
        output = self._model.network.generate(
            **inputs,
            do_sample=False,
            num_beams=_BEAMS,
            num_return_sequences=_BEAMS,
            length_penalty=0.0,
            max_new_tokens=int(LENGTHS[1] * max(len(each.original) for each in edits)),
            eos_token_id=self._stop_ids,
            pad_token_id=self._model.tokenizer.pad_token_id,
            logits_processor=[_Steering(self._scheme, edits, enough, start, self._stop_ids)],
        )
        rows = [before_stop(row, set(self._stop_ids)) for row in output[:, start:].tolist()]
        # One that never stopped was cut off in mid-sentence.
        texts = [
            self._model.tokenizer.decode(row) if len(row) < output.shape[1] - start else ""
            for row in rows
        ]
        return [texts[first : first + _BEAMS] for first in range(0, len(texts), _BEAMS)]

    def _edits(self, part: Part) -> Edits:
        ids, fixed = self._ids([part.original]), to_keep(part.original, self._tokenizer)
        is_fixed = np.isin(ids, self._ids([lead + piece for piece in fixed for lead in ("", " ")]))
        losses = np.where(is_fixed, _LOST_FIXED, _LOST * part.caution)
        return Edits(ids, losses, _ADDED * part.caution)

    def _ids(self, texts: list[str]) -> Ints:
        return self._tokenizer.encode(texts).ids.astype(np.int64)
