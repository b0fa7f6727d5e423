"""What a small model makes of each token, from the text alone and never from a key."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pivotmark.arrays import TokenIds
from pivotmark.assist.lead_in import LeadIn
from pivotmark.models import LanguageModel, torch
from pivotmark.progress import progress_bar
from pivotmark.units.batch import TokenBatch

RIVALS = 16
_WINDOW = 896  # tokens judged per row
_OVERLAP = 64  # tokens of the window before, read again as context
_TOKENS_PER_PASS = 2048
_POSITIONS_PER_SLICE = 256  # logits held at a time


@dataclass(frozen=True, slots=True)
class Opinion:
    """Of the tokens `start:start + len(tokens)` of one document."""

    document: int
    start: int
    tokens: TokenIds
    log_probs: Any  # float32 [n], of the tokens
    rivals: TokenIds  # [n, RIVALS]: the likeliest other tokens, likeliest first
    rival_log_probs: Any  # float32 [n, RIVALS]
    informed: bool  # the model saw the real prompt


@dataclass(frozen=True, slots=True)
class _Window:
    document: int
    start: int
    tokens: TokenIds
    context: list[int]
    informed: bool

    def __len__(self) -> int:
        return len(self.context) + len(self.tokens)


class Reader:
    """Runs the model over documents in windows, several windows to a pass."""

    def __init__(self, model: LanguageModel) -> None:
        self._model, self._lead_in = model, LeadIn(model)
        self._window = min(_WINDOW, model.max_positions * 7 // 8)

    def opinions(self, batch: TokenBatch, prompts: Sequence[str | None]) -> Iterator[Opinion]:
        """One for every window, in no fixed order."""
        order = np.argsort(batch.lengths, kind="stable").tolist()  # like lengths need no padding
        windows = (w for d in order for w in self._windows(d, batch[d], prompts[d]))
        with progress_bar("Weighing tokens", len(batch.ids)) as advance:
            for together in _passes(windows):
                yield from self._read(together)
                advance(sum(len(window.tokens) for window in together))

    def _windows(self, document: int, ids: TokenIds, prompt: str | None) -> Iterator[_Window]:
        room = self._model.max_positions - self._window
        for start in range(0, len(ids), self._window):
            if start:
                context = ids[max(start - _OVERLAP, 0) : start].tolist()
            else:
                context = self._lead_in.ids(ids, prompt)
            context = context[-min(room, _WINDOW) :]
            tokens = ids[start : start + self._window]
            yield _Window(document, start, tokens, context, bool(prompt) and not start)

    @torch.inference_mode()
    def _read(self, windows: list[_Window]) -> list[Opinion]:
        network = self._model.network
        # Padding on the right needs no mask: a causal model never looks ahead.
        ids = np.zeros((len(windows), max(map(len, windows))), np.int64)
        for row, window in enumerate(windows):
            ids[row, : len(window)] = np.concatenate([window.context, window.tokens])
        inputs = torch.from_numpy(ids).to(network.device)
        inputs.clamp_(max=network.get_input_embeddings().num_embeddings - 1)
        hidden = network.base_model(inputs[:, :-1], use_cache=False).last_hidden_state
        opinions = []
        for row, window in enumerate(windows):
            own = slice(len(window.context) - 1, len(window) - 1)
            judged = self._judge(hidden[row, own], inputs[row, 1:][own])
            log_probs, rivals, rival_log_probs = (part.cpu().numpy() for part in judged)
            place = (window.document, window.start, window.tokens)
            opinions.append(
                Opinion(
                    *place, log_probs, rivals.astype(np.uint32), rival_log_probs, window.informed
                )
            )
        return opinions

    def _judge(self, hidden: Any, tokens: Any) -> tuple[Any, ...]:
        parts = []
        for states, own in zip(
            hidden.split(_POSITIONS_PER_SLICE),
            tokens[:, None].split(_POSITIONS_PER_SLICE),
            strict=True,
        ):
            log_probs = self._model.network.get_output_embeddings()(states).float().log_softmax(1)
            emitted = log_probs.gather(1, own)[:, 0]
            rivals = log_probs.scatter_(1, own, -torch.inf).topk(RIVALS)
            parts.append((emitted, rivals.indices, rivals.values))
        return tuple(torch.cat(column) for column in zip(*parts, strict=True))


def _passes(windows: Iterator[_Window]) -> Iterator[list[_Window]]:
    together: list[_Window] = []
    for window in windows:
        if together and (len(together) + 1) * max(map(len, [*together, window])) > _TOKENS_PER_PASS:
            yield together
            together = []
        together.append(window)
    if together:
        yield together
