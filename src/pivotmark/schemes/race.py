"""The Gumbel-max race on a CPU: exactly the full argmax, at a fraction of its cost.

Token t scores logit_t - ln(-ln u_t). Since -ln u >= 1 - u, it can beat the best score so far
only if 1 - u_t < exp(logit_t - best). A block of tokens whose top logit fails that for every u is
skipped unhashed, and one whose top u fails it is skipped without a logarithm.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from pivotmark.arrays import Ints
from pivotmark.jit import kernel_for, portable, reducing_kernel
from pivotmark.randomness.native import SPLITMIX
from pivotmark.randomness.source import Mixer
from pivotmark.schemes.scheme import Step
from pivotmark.wrapping import Int64

_BLOCK = 128


def race(step: Step, mixer: Mixer, seeds: Ints, *, flip: bool = False) -> int:
    """The winner under one row of `seeds`. `flip` scores logit - ln(1 - u) instead."""
    layout = (mixer.levels, mixer.offset, mixer.divisor, mixer.single_precision, flip)
    tops = _block_tops(step.logits)
    return _race_kernel(mixer.bits)(step.logits, tops, step.likeliest, seeds, layout)


def free_seeds(rng: np.random.Generator, count: int) -> Ints:
    return rng.bit_generator.random_raw((count, 1)).view(np.int64)


def sample_freely(step: Step) -> int:
    """A draw from the model's distribution that owes nothing to any key."""
    return race(step, SPLITMIX, free_seeds(step.rng, 1))


@reducing_kernel
def _block_tops(logits: Any) -> Any:
    tops = np.empty((len(logits) + _BLOCK - 1) // _BLOCK, logits.dtype)
    for block in range(len(tops)):
        own = logits[block * _BLOCK : (block + 1) * _BLOCK]
        top = own[0]
        for index in range(len(own)):
            top = own[index] if own[index] > top else top
        tops[block] = top
    return tops


@portable
def _noise(drawn: int, layout: tuple[int, float, float, bool, bool]) -> float:
    _, offset, divisor, single_precision, flip = layout
    uniform = (drawn + offset) / divisor
    if single_precision:
        uniform = float(np.float64(np.float32(uniform)))
    return -math.log(1 - uniform if flip else -math.log(uniform))


@cache
def _race_kernel(bits: Callable[[Int64, Int64, Int64], Int64]) -> Callable[..., int]:
    @kernel_for(bits)
    def run(logits: Any, tops: Any, winner: int, seeds: Ints, layout: Any) -> int:
        levels, divisor = layout[0], layout[2]
        best = logits[winner] + _noise(bits(seeds, 0, winner), layout)
        most_noise = _noise(levels - 1, layout)
        for block in range(len(tops)):
            if tops[block] + most_noise < best or tops[block] == -np.inf:
                continue
            start, end = block * _BLOCK, min((block + 1) * _BLOCK, len(logits))
            # The margin of 4 covers the offset and rounding to float32.
            needed = levels - divisor * math.exp(min(tops[block] - best, 0.0)) - 4
            largest = np.uint32(0)
            for token in range(start, end):
                largest = max(largest, np.uint32(bits(seeds, 0, token)))
            if largest < needed:
                continue
            for token in range(start, end):
                if logits[token] + most_noise >= best and bits(seeds, 0, token) >= needed:
                    score = logits[token] + _noise(bits(seeds, 0, token), layout)
                    if score > best or (score == best > -np.inf and token < winner):
                        best, winner = score, token
        return winner

    return run
