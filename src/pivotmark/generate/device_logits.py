"""The Gumbel-max race in torch, on whatever device holds the logits.

Only the contexts' seeds travel to the device. The mixer is the very function that the CPU kernel
compiles, and scores are float64 in both, so the two pick the same token.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from pivotmark.arrays import Ints, TokenIds
from pivotmark.generate.logits import require_drawable
from pivotmark.randomness.native import SPLITMIX
from pivotmark.randomness.source import Mixer
from pivotmark.schemes.race import free_seeds
from pivotmark.schemes.scheme import Race

_MOST_ELEMENTS = 1 << 23  # per pass, to bound the 64-bit temporaries


class DeviceLogits:
    def __init__(self, logits: Any, race: Race) -> None:
        self._logits, self._keyed = logits.detach(), race
        for row, top in enumerate(self._logits.amax(1).tolist()):
            require_drawable(row, top)

    def sample(self, contexts: Sequence[TokenIds | None], rng: np.random.Generator) -> list[int]:
        tokens = torch.empty(len(contexts), dtype=torch.long, device=self._logits.device)
        keyed = {row: context for row, context in enumerate(contexts) if context is not None}
        free = [row for row in range(len(contexts)) if row not in keyed]
        if keyed:
            seeds = self._keyed.seeds(np.concatenate(list(keyed.values())), rng)
            tokens[list(keyed)] = self._race(list(keyed), self._keyed.mixer, seeds)
        if free:
            tokens[free] = self._race(free, SPLITMIX, free_seeds(rng, len(free)))
        return tokens.tolist()

    def surprisal(self, row: int, token: int) -> float:
        return -float(self._logits[row].float().log_softmax(0)[token])

    def _race(self, rows: list[int], mixer: Mixer, seeds: Ints) -> Any:
        device, size = self._logits.device, self._logits.shape[1]
        words, tokens = torch.from_numpy(seeds).to(device), torch.arange(size, device=device)
        winners = []
        for part in torch.arange(len(rows), device=device).split(max(_MOST_ELEMENTS // size, 1)):
            bits = mixer.bits(words, part[:, None], tokens)
            uniforms = (bits.double() + mixer.offset) / mixer.divisor
            if mixer.single_precision:
                uniforms = uniforms.float().double()
            logits = self._logits[torch.tensor(rows, device=device)[part]]
            scores = logits.double() - uniforms.log().neg().log()
            # A uniform of 0 scores -inf, and must still beat a token that was cut away.
            scores = scores.clamp(min=-1e300).masked_fill(logits == -torch.inf, -torch.inf)
            winners.append(scores.argmax(1))
        return torch.cat(winners)
