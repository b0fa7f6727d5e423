"""The pivots of docs/reference/schemes.md, in plain integers, against the golden vectors."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import gamma

from pivotmark.randomness.native import Native


def uniform(seed, counter):
    z = (seed + (counter + 1) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return (((z ^ z >> 31) >> 32) + 0.5) / 2**32


def place(token, u, s):
    return 1 - u if s[0] > 0.5 else u


def bit_by_bit(token, u, s):
    return gamma.cdf(-sum(math.log(s[j] if token >> j & 1 else 1 - s[j]) for j in range(16)), 16)


PIVOTS = {
    "inverse": lambda token, u, s: (1 - abs(s[0] - u) - 2**-33) ** 2,
    "binary": bit_by_bit,
    "reweight": place,
    "dipmark": place,
    "coupling": lambda token, u, s: 1 - s[0] if u < 0.5 else s[0],
    "permute-flip": lambda token, u, s: u,
    "watermax": lambda token, u, s: u,
}


@pytest.mark.parametrize("scheme", PIVOTS)
def test_the_documented_pivot(scheme):
    golden = json.loads((Path(__file__).parents[1] / f"data/native/{scheme}.json").read_text())
    ids, source = golden["ids"], Native(bytes.fromhex(golden["settings"]["secret"]), 4)
    for at, expected in zip(golden["positions"], golden["pivots"], strict=True):
        seed = int(source.seeds(np.array([ids[at - 4 : at]], np.uint32))[0, 0])
        shared = [uniform(seed, 2**32 + j) for j in range(16)]
        found = PIVOTS[scheme](ids[at], uniform(seed, ids[at]), shared)
        assert found == pytest.approx(expected, abs=1e-12)
