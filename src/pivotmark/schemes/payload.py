"""Gumbel-max whose seeds also carry a number (docs/reference/payload.md).

Each value has numbers of its own. So every value leaves the model's distribution as it is, and
the last level's pivots are null under any value that was not written, whatever else the text holds.
"""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import ClassVar

import numpy as np

from pivotmark.arrays import Floats, Ints, TokenIds
from pivotmark.errors import PivotmarkError
from pivotmark.randomness.source import UniformSource
from pivotmark.randomness.steps import Steps
from pivotmark.schemes.gumbel import Gumbel
from pivotmark.schemes.payload_code import levels_of, payload_seeds
from pivotmark.schemes.payload_search import read
from pivotmark.schemes.scheme import Scheme
from pivotmark.settings import Setting, integer
from pivotmark.stats.evidence import Evidence, Score
from pivotmark.units.batch import TokenBatch
from pivotmark.wrapping import signed


class GumbelWithPayload(Gumbel):
    name = "payload"
    settings: ClassVar[Mapping[str, Setting]] = {"payload_bits": integer(1, 64, 16)}
    races_known = False  # the seeds are not the source's own

    def __init__(
        self, source: UniformSource, payload_bits: int, payload: int | None = None
    ) -> None:
        super().__init__(source)
        self.payload_bits, self._payload = payload_bits, payload

    def seeds(self, contexts: TokenIds, rng: np.random.Generator) -> Ints:
        return self._carrying_seeds(contexts)

    def score(self, steps: Steps) -> tuple[Floats, Mapping[str, Score]]:
        """The pivots under the payload that is being written. A verifier asks for `evidence`."""
        mixer = self.source.mixer
        bits = steps.map(lambda contexts, ids: mixer.draw(self._carrying_seeds(contexts), ids))
        return mixer.to_uniforms(bits), {}

    def evidence(self, batch: TokenBatch) -> Evidence:
        """The pivots under each document's likeliest payload, at the price of trying them all."""
        steps = self.source.steps(batch)
        seeds = steps.map(lambda contexts, _: self.source.seeds(contexts)[:, 0])
        pivots, payloads = read(seeds, steps.ids[steps.at], steps.bounds, self.payload_bits)
        return Evidence(
            pivots,
            steps.positions(),
            steps.bounds,
            log_searched=self.payload_bits * math.log(2),
            payloads=[payload.if_sure() for payload in payloads],
        )

    def _carrying_seeds(self, contexts: TokenIds) -> Ints:
        if self._payload is None:
            raise PivotmarkError("this key carries a payload: write with key.with_payload(value)")
        seeds = self.source.seeds(contexts)[:, 0]
        return payload_seeds(seeds, levels_of(seeds, self.payload_bits), signed(self._payload))


def carrying(scheme: Scheme, payload: int) -> GumbelWithPayload:
    """The scheme, ready to write this payload. No error quotes it: it may identify a person."""
    if not isinstance(scheme, GumbelWithPayload):
        raise PivotmarkError(
            "this key has no room for a payload; `pivotmark key new --payload-bits N` makes one"
        )
    whole = isinstance(payload, Integral) and not isinstance(payload, bool)
    if not whole or not 0 <= int(payload) < 2**scheme.payload_bits:
        raise PivotmarkError(
            f"the payload does not fit this key's {scheme.payload_bits} bits: "
            f"give a whole number from 0 to {2**scheme.payload_bits - 1}"
        )
    ready = type(scheme)(scheme.source, scheme.payload_bits, int(payload))
    ready.seals = scheme.seals and carrying(scheme.seals, payload)
    return ready
