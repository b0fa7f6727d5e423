"""What a small language model makes of each edit of a sentence.

The edited sentences share their openings with the original, so they are read as branches of it,
many in one pass. A branch is an edit's tokens and the next few, and sees only what comes before it.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple

import numpy as np

from pivotmark.arrays import Floats
from pivotmark.assist.quicken import to_eight_bits
from pivotmark.models import LanguageModel, torch

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"  # the risk's weights are fitted to this one

_AFTER = 4  # tokens that are read after an edit
_MOST_TOKENS = 400  # of the branches in one pass, whose time grows as their square
_LAYERS = (2, 5, 9, 15, 23, 30)


class _Branch(NamedTuple):
    start: int  # the first token that differs from the original's
    old: int  # how many differ there
    new: int  # and here
    ids: list[int]  # with those that follow


class _Reading(NamedTuple):
    """Of the original's tokens and then each branch's."""

    ids: list[int]
    log_chances: Floats
    next_chances: Any  # ln of each token's chance to come next, after this one
    states: Any  # [layer, token, size], less the original's mean


class Fluency:
    def __init__(self) -> None:
        self._model = LanguageModel.load(MODEL, rough=True)
        to_eight_bits(self._model)

    @torch.inference_mode()
    def changes(self, lead_in: str, original: str, texts: Sequence[str]) -> Floats:
        """A row of measurements for each edited text."""
        trunk, *others = self._model.tokenizer([lead_in + t for t in (original, *texts)]).input_ids
        rows = []
        for branches in _passes([_branch(trunk, ids) for ids in others]):
            reading, at = self._read(trunk, branches), len(trunk)
            for branch in branches:
                rows.append(_measured(reading, branch, at))
                at += len(branch.ids)
        return np.array(rows)

    def _read(self, trunk: list[int], branches: list[_Branch]) -> _Reading:
        ids = [*trunk, *(token for branch in branches for token in branch.ids)]
        places, sees = torch.arange(len(ids)), torch.ones(len(ids), len(ids)).tril().bool()
        parents, at = places - 1, len(trunk)
        for branch in branches:
            own = slice(at, at + len(branch.ids))
            sees[own, branch.start : at], parents[at] = False, branch.start - 1
            places[own] += branch.start - at
            at = own.stop
        network = self._model.network
        output = network(
            torch.tensor([ids], device=network.device),
            attention_mask=sees[None, None].to(network.device),
            position_ids=places[None].to(network.device),
            use_cache=False,
            output_hidden_states=True,
        )
        logs = output.logits[0].float().log_softmax(-1).cpu()
        states = torch.cat([output.hidden_states[layer] for layer in _LAYERS]).float().cpu()
        states -= states[:, 1 : len(trunk)].mean(1, keepdim=True)  # the first token's is huge
        return _Reading(ids, logs[parents, ids].numpy(), logs, states)


def _branch(trunk: list[int], ids: list[int]) -> _Branch:
    start = _in_common(trunk[:-1], ids[:-1])
    shared = _in_common(trunk[start:][::-1], ids[start:][::-1])
    old, new = len(trunk) - shared - start, len(ids) - shared - start
    return _Branch(start, old, new, ids[start : start + new + _AFTER])


def _in_common(one: list[int], other: list[int]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _passes(branches: list[_Branch]) -> Iterator[list[_Branch]]:
    sizes = np.cumsum([len(branch.ids) for branch in branches])
    passes = sizes * (1 + sizes[-1] // _MOST_TOKENS) // (sizes[-1] + 1)
    for number in np.unique(passes):
        yield [branches[index] for index in np.flatnonzero(passes == number)]


def _measured(reading: _Reading, branch: _Branch, at: int) -> list[float]:
    """How likely and rare both sides are, and how alike they leave the model."""
    after = len(branch.ids) - branch.new
    # A side without tokens stands for the one before it.
    old = [*range(branch.start, branch.start + branch.old)] or [branch.start - 1]
    new = [*range(at, at + branch.new)] or [branch.start - 1]
    old_next = [old[-1], *range(branch.start + branch.old, branch.start + branch.old + after)]
    new_next = [new[-1], *range(at + branch.new, at + branch.new + after)]
    gains = reading.log_chances[new_next[1:]] - reading.log_chances[old_next[1:]]
    expected = reading.next_chances[[old[-1], new[-1]]].mean(0).exp().sum()
    second = min(after, 1)
    pairs = [(old, new), *(([old_next[n]], [new_next[n]]) for n in (0, second, -1))]
    ours, theirs = (
        torch.stack([reading.states[:, p[side]].sum(1) for p in pairs]) for side in (0, 1)
    )
    return [
        reading.log_chances[old[: branch.old]].sum(),
        reading.log_chances[new[: branch.new]].sum(),
        *(gains[:1].sum(), gains[1:].sum(), gains.min(initial=0), float(expected)),
        *(branch.old, branch.new),
        # A tokenizer numbers its tokens from common to rare.
        *(np.log1p(max(reading.ids[index] for index in side)) for side in (old, new)),
        *torch.cosine_similarity(ours, theirs, dim=-1).flatten().tolist(),
    ]
