"""What `torch.Generator` gives on each device. On a CPU that is MT19937, and needs no torch."""

from abc import ABC, abstractmethod
from importlib.util import find_spec
from typing import Any

import numpy as np

from pivotmark.arrays import Bools, Ints, TokenIds
from pivotmark.errors import PivotmarkError
from pivotmark.jit import kernel
from pivotmark.wrapping import LOW_32

_STATE, _LAG = 624, 397
_SEARCHES_PER_SHUFFLE = 24  # past this many tokens of one seed, shuffling once is cheaper


class Shuffles(ABC):
    """`torch.randperm(size)` under a seed, of which only the first `head` entries matter."""

    def __init__(self, size: int, head: int) -> None:
        self.size, self.head = size, head

    @abstractmethod
    def first(self, seed: int) -> Ints:
        """The first `head` entries."""

    @abstractmethod
    def contain(self, seeds: Ints, tokens: TokenIds) -> Bools:
        """Whether each token is among the first entries under its own seed."""

    @staticmethod
    def on(device: str, size: int, head: int) -> "Shuffles":
        return (
            MersenneShuffles(size, head) if device == "cpu" else TorchShuffles(size, head, device)
        )


class MersenneShuffles(Shuffles):
    def __init__(self, size: int, head: int) -> None:
        super().__init__(size, head)
        self._reciprocals = 1 / (size - np.arange(head))

    def first(self, seed: int) -> Ints:
        return _shuffle(_swap_targets(seed & LOW_32, self.size, self._reciprocals), self.size)

    def contain(self, seeds: Ints, tokens: TokenIds) -> Bools:
        seeds = seeds & LOW_32
        return _contain(seeds, tokens, seeds.argsort(), self.size, self._reciprocals)


class TorchShuffles(Shuffles):
    """The device's own generator, run through torch."""

    def __init__(self, size: int, head: int, device: str) -> None:
        super().__init__(size, head)
        self._torch, self._device = _torch_on(device, "this green list"), device

    def first(self, seed: int) -> Ints:
        generator = self._torch.Generator(self._device).manual_seed(seed % 2**64)
        order = self._torch.randperm(self.size, generator=generator, device=self._device)
        return order[: self.head].cpu().numpy()

    def contain(self, seeds: Ints, tokens: TokenIds) -> Bools:
        found, order = np.zeros(len(tokens), bool), seeds.argsort()
        distinct, starts = np.unique(seeds[order], return_index=True)
        for seed, rows in zip(distinct.tolist(), np.split(order, starts[1:]), strict=False):
            found[rows] = np.isin(tokens[rows], self.first(seed))
        return found


def coin_table(seed: int, size: int) -> Any:
    """`torch.randint(0, 2, (size,))` on a CPU."""
    return (_mersenne(seed & LOW_32, size) & 1).astype(np.uint8)


def device_coin_table(seed: int, size: int, device: str) -> Any:
    """`torch.randint(0, 2, (size,))` on the device itself."""
    torch = _torch_on(device, "this SynthID table")
    generator = torch.Generator(device).manual_seed(seed)
    return torch.randint(0, 2, (size,), generator=generator, device=device).byte().cpu().numpy()


def _torch_on(device: str, what: str) -> Any:
    if find_spec("torch"):
        import torch

        if device == "cpu" or torch.cuda.is_available():
            return torch
    raise PivotmarkError(
        f"{what} comes from CUDA's random generator, so it needs torch and a CUDA device, and "
        "this machine lacks them; a CPU's numbers would miss the mark"
    )


@kernel
def _mersenne(seed: int, count: int) -> TokenIds:
    words = np.empty(_STATE + count, np.uint32)
    word = seed
    for index in range(_STATE):
        words[index] = word
        word = (1812433253 * (word ^ (word >> 30)) + index + 1) & LOW_32
    # Within a run of 227 no word depends on another, so the loop vectorises.
    for start in range(0, count, _STATE - _LAG):
        old, following, lagged = words[start:], words[start + 1 :], words[start + _LAG :]
        new = words[start + _STATE : start + 2 * _STATE - _LAG]
        for index in range(len(new)):
            joined = np.uint32((old[index] & 0x80000000) | (following[index] & 0x7FFFFFFF))
            new[index] = lagged[index] ^ (joined >> 1) ^ (0x9908B0DF if joined & 1 else 0)
    outputs = words[_STATE:]
    for index in range(count):
        y = np.uint32(outputs[index] ^ (outputs[index] >> 11))
        y = np.uint32(y ^ ((y << 7) & 0x9D2C5680))
        y = np.uint32(y ^ ((y << 15) & 0xEFC60000))
        outputs[index] = y ^ (y >> 18)
    return outputs


@kernel
def _swap_targets(seed: int, size: int, reciprocals: Any) -> TokenIds:
    """Step j of the shuffle swaps entry j with entry j + r[j] mod (size - j)."""
    targets = _mersenne(seed, len(reciprocals))
    for step in range(len(targets)):
        # The half keeps the quotient clear of integers, so the float remainder is exact.
        drawn, place = np.float64(targets[step]), np.float64(np.int32(step))
        quotient = np.floor((drawn + 0.5) * reciprocals[step])
        targets[step] = np.int32(place + drawn - quotient * (size - place))
    return targets


@kernel
def _shuffle(targets: TokenIds, size: int) -> Ints:
    order = np.arange(size)
    for step in range(len(targets)):
        order[step], order[targets[step]] = order[targets[step]], order[step]
    return order[: len(targets)]


@kernel
def _reaches_head(targets: TokenIds, token: int) -> bool:
    """Follow one token through the shuffle: once a step picks it, it stays in the head."""
    place, start = np.uint32(token), 0
    while True:
        pickers, picked = targets[start : np.int64(place) + 1], False
        for index in range(len(pickers)):
            picked |= pickers[index] == place
        if picked or place >= len(targets):
            return picked
        place, start = targets[place], int(np.int64(place)) + 1


@kernel
def _contain(seeds: Ints, tokens: TokenIds, order: Ints, size: int, reciprocals: Any) -> Bools:
    found, start = np.zeros(len(tokens), np.bool_), 0
    while start < len(order):
        end = start + 1
        while end < len(order) and seeds[order[end]] == seeds[order[start]]:
            end += 1
        targets = _swap_targets(seeds[order[start]], size, reciprocals)
        if end - start <= _SEARCHES_PER_SHUFFLE:
            for row in order[start:end]:
                found[row] = _reaches_head(targets, tokens[row])
        else:
            in_head = np.zeros(size, np.bool_)
            for token in _shuffle(targets, size):
                in_head[token] = True
            for row in order[start:end]:
                found[row] = tokens[row] < size and in_head[tokens[row]]
        start = end
    return found
