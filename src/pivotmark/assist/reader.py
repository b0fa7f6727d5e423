"""A small language model's opinion of each of its tokens."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pivotmark.arrays import TokenIds
from pivotmark.assist.lead_in import LeadIn
from pivotmark.assist.opinions import CANDIDATES, OVERLAP, Excerpt, Opinion
from pivotmark.assist.quicken import quicken
from pivotmark.models import LanguageModel, torch
from pivotmark.units.pieces import Pieces, spellings_of

_LONGEST_PROMPT, _LONGEST_ROW = 896, 2048
_TOKENS_PER_PASS = 512  # more would leave a processor's cache
_POSITIONS_PER_SLICE = 104  # logits held at a time
_GROUP = 32  # tokens


class Reader:
    """Runs the model over excerpts, several to a pass."""

    def __init__(self, model: LanguageModel) -> None:
        self._model, self._lead_in = model, LeadIn(model)

    @classmethod
    def load(cls, name: str) -> "Reader":
        model = LanguageModel.load(name, rough=True)
        quicken(model)
        return cls(model)

    @cached_property
    def pieces(self) -> Pieces:
        tokenizer = self._model.tokenizer
        spelt = spellings_of(json.loads(tokenizer.backend_tokenizer.to_str()))
        for special in tokenizer.all_special_ids:
            spelt[special] = b""
        return Pieces.from_spellings(spelt)

    def to_send(self, text: str) -> str:
        """The text as the model may see it. This one runs here."""
        return text

    def encode(self, text: str) -> TokenIds:
        text = text.encode(errors="replace").decode()
        ids = self._model.tokenizer.encode(text, add_special_tokens=False, verbose=False)
        return np.array(ids, np.uint32)

    def opinions(self, excerpts: Iterable[Excerpt]) -> Iterator[Opinion]:
        """One for each, in order. It ends early if the excerpt is too long for the model."""
        together: list[tuple[list[int], Excerpt]] = []
        longest = 0
        for excerpt in excerpts:
            context = self._context(excerpt)
            length = len(context) + len(excerpt.tokens)
            if together and (len(together) + 1) * max(longest, length) > _TOKENS_PER_PASS:
                yield from self._read(together, longest)
                together, longest = [], 0
            together.append((context, excerpt))
            longest = max(longest, length)
        if together:
            yield from self._read(together, longest)

    def _context(self, excerpt: Excerpt) -> list[int]:
        if len(excerpt.before):
            return excerpt.before[-OVERLAP:].tolist()
        room = max(self._model.max_positions - len(excerpt.tokens), OVERLAP)
        return self._lead_in.ids(excerpt.tokens, excerpt.prompt)[-min(room, _LONGEST_PROMPT) :]

    @torch.inference_mode()
    def _read(self, rows: Sequence[tuple[list[int], Excerpt]], longest: int) -> list[Opinion]:
        network = self._model.network
        # Padding on the right needs no mask: a causal model never looks ahead.
        ids = np.zeros((len(rows), min(longest, self._model.max_positions, _LONGEST_ROW)), np.int64)
        spans = []
        for row, (context, excerpt) in enumerate(rows):
            read = np.concatenate([context, excerpt.tokens])[: ids.shape[1]]
            ids[row, : len(read)] = read
            spans.append(slice(len(context) - 1, len(read) - 1))
        inputs = torch.from_numpy(ids).to(network.device)
        inputs.clamp_(max=network.get_input_embeddings().num_embeddings - 1)
        hidden = network.base_model(inputs[:, :-1], use_cache=False).last_hidden_state
        judged = self._judge(
            torch.cat([hidden[row, own] for row, own in enumerate(spans)]),
            torch.cat([inputs[row, 1:][own] for row, own in enumerate(spans)]),
        )
        ends = np.cumsum([own.stop - own.start for own in spans])
        columns = (np.split(part.cpu().numpy(), ends[:-1]) for part in judged)
        return [
            Opinion(
                excerpt.tokens[: len(log_probs)],
                log_probs,
                rivals.astype(np.uint32),
                rival_log_probs,
                excerpt.start,
                bool(excerpt.prompt) and not len(excerpt.before),
            )
            for (_, excerpt), log_probs, rivals, rival_log_probs in zip(rows, *columns, strict=True)
        ]

    def _judge(self, hidden: Any, tokens: Any) -> tuple[Any, ...]:
        parts = []
        for states, own in zip(
            hidden.split(_POSITIONS_PER_SLICE),
            tokens[:, None].split(_POSITIONS_PER_SLICE),
            strict=True,
        ):
            log_probs = self._model.network.get_output_embeddings()(states).log_softmax(1)
            emitted = log_probs.gather(1, own)[:, 0]
            log_probs[range(len(own)), own[:, 0]] = -torch.inf  # far quicker than `scatter_`
            values, rivals = _likeliest(log_probs)
            parts.append((emitted.float(), rivals, values.float()))
        return tuple(torch.cat(column) for column in zip(*parts, strict=True))


def _likeliest(log_probs: Any) -> tuple[Any, Any]:
    """`topk`, for less: the best tokens lie in the groups whose own best are highest."""
    (rows, size), device = log_probs.shape, log_probs.device
    groups = size // _GROUP
    if groups < CANDIDATES:
        return tuple(log_probs.topk(CANDIDATES))
    bests = log_probs[:, : groups * _GROUP].view(rows, _GROUP, groups).amax(1)
    chosen = bests.topk(CANDIDATES, sorted=False).indices
    members = chosen[:, :, None] + groups * torch.arange(_GROUP, device=device)
    left_over = torch.arange(groups * _GROUP, size, device=device).expand(rows, -1)
    tokens = torch.cat([members.flatten(1), left_over], 1)
    top = log_probs.gather(1, tokens).topk(CANDIDATES)
    return top.values, tokens.gather(1, top.indices)
