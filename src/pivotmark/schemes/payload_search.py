"""Outcome a document's payload byte by byte, with a short list of the best beginnings.

The search only steers power. The p-value and the error bound pay for whatever it picks.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from pivotmark.arrays import Floats, Ints, TokenIds
from pivotmark.jit import kernel
from pivotmark.randomness.native import SPLITMIX
from pivotmark.schemes.payload_code import level_count, levels_of, payload_seeds, seed_offset
from pivotmark.stats.evidence import Evidence, Payload
from pivotmark.stats.marked import GUMBEL
from pivotmark.stats.ratios import CHAT, COLD_CHAT, bins_of, ratio_table
from pivotmark.stats.testing.auto import auto
from pivotmark.wrapping import add, shift_right, splitmix

_KEPT = 8  # beginnings that go on to the next byte
_BEHIND = 6.0  # nats; a beginning this far behind the best is dropped
_MARGIN = 400  # steps on either side of a beginning's stretch that the next byte looks at
_TABLE_BITS = 12


def read(seeds: Ints, tokens: TokenIds, bounds: Ints, bits: int) -> tuple[Floats, list[Payload]]:
    """The steps' pivots under each document's likeliest payload, and those, however unsure."""
    levels = levels_of(seeds, bits)
    values, log_costs = np.empty(len(bounds) - 1, np.int64), np.empty(len(bounds) - 1)
    for document, own in enumerate(map(slice, bounds[:-1], bounds[1:])):
        values[document], log_costs[document] = _search(seeds[own], tokens[own], levels[own], bits)
    chosen = payload_seeds(seeds, levels, values.repeat(np.diff(bounds)))
    pivots = SPLITMIX.to_uniforms(SPLITMIX.draw(chosen, tokens))

    last = np.flatnonzero(levels == level_count(bits) - 1)
    vouching = auto(Evidence(pivots[last], last, np.searchsorted(last, bounds)))
    log10_errors = np.minimum(vouching.log_pvalue + log_costs, 0) / math.log(10)
    return pivots, list(map(Payload, values.view(np.uint64).tolist(), log10_errors.tolist()))


def _search(seeds: Ints, tokens: TokenIds, levels: Ints, bits: int) -> tuple[int, float]:
    """The payload with the strongest stretch of mark, and ln of what its error bound must pay.

    The beginnings and their ranks owe nothing to the last level's numbers. So the one of rank r
    may take 1 / (r (r + 1)) of the error bound, which its last bytes share.
    """
    beginnings, windows = np.zeros(1, np.int64), np.array([[0, len(seeds)]])
    for level in range(level_count(bits)):
        payloads = beginnings[:, None] | np.arange(1 << min(bits - 8 * level, 8)) << 8 * level
        scores, stretches = _strongest(seeds, tokens, levels, level, payloads, windows, _gains())
        best = np.argsort(-scores, kind="stable")[:_KEPT]
        best = best[scores[best] >= scores[best[0]] - _BEHIND]
        beginnings = payloads.ravel()[best]
        windows = (stretches[best] + [-_MARGIN, _MARGIN]).clip(0, len(seeds))
    rank = best[0] // payloads.shape[1] + 1
    return beginnings[0], math.log(payloads.shape[1] * rank * (rank + 1))


@cache
def _gains() -> Any:
    """By a pivot's top bits: a chat answer's log ratio, and a faint mark's in standard units."""
    bins = bins_of((np.arange(2**_TABLE_BITS) + 0.5) / 2**_TABLE_BITS)
    chat, faint = (np.log(ratio_table(GUMBEL, s, 0.55)[bins]) for s in (CHAT, COLD_CHAT))
    return np.column_stack([chat, (faint - faint.mean()) / faint.std()]).astype(np.float32)


@kernel
def _strongest(
    seeds: Ints,
    tokens: TokenIds,
    levels: Ints,
    level: int,
    payloads: Ints,
    windows: Ints,
    gains: Any,
) -> tuple[Floats, Ints]:
    """Each payload's score and stretch, from the steps up to `level` in its row's window.

    The stretch is the best one for a chat answer, or the whole window for a faint mark. A row's
    payloads differ only in this level's byte, and move in step so that the loops vectorise.
    """
    scores, stretches = np.empty(payloads.size), np.empty((payloads.size, 2), np.int64)
    count, nothing = payloads.shape[1], np.float32(0)
    offsets, gain = np.empty(count, np.int64), np.empty(count, np.float32)
    for row in range(len(payloads)):
        for each in range(count):
            offsets[each] = seed_offset(payloads[row, each], level)
        running, best = np.zeros(count, np.float32), np.zeros(count, np.float32)
        since, start = np.zeros(count, np.int32), np.zeros(count, np.int32)
        end, faint = np.zeros(count, np.int32), np.zeros(count, np.float32)
        first, last = windows[row, 0], windows[row, 1]
        since[:], shared_faint, used = first, 0.0, 0
        for step in range(first, last):
            seed, token = seeds[step], np.int64(tokens[step])
            if levels[step] > level:
                continue
            if levels[step] < level:
                seed = add(seed, seed_offset(payloads[row, 0], levels[step]))
                top = shift_right(splitmix(seed, token), 64 - _TABLE_BITS)
                gain[:], shared_faint = gains[top, 0], shared_faint + gains[top, 1]
            else:
                for each in range(count):
                    top = shift_right(splitmix(add(seed, offsets[each]), token), 64 - _TABLE_BITS)
                    gain[each], faint[each] = gains[top, 0], faint[each] + gains[top, 1]
            after, used = np.int32(step + 1), used + 1
            for each in range(count):
                total, began, record = running[each] + gain[each], since[each], best[each]
                running[each], best[each] = max(total, nothing), max(total, record)
                since[each] = began if total > nothing else after
                start[each] = began if total > record else start[each]
                end[each] = after if total > record else end[each]
        for each in range(count):
            index = row * count + each
            whole = max(faint[each] + shared_faint, 0) ** 2 / (2 * used + 1)  # z**2 / 2, in nats
            scores[index] = max(best[each], whole)
            stretches[index, 0] = start[each] if best[each] > whole else first
            stretches[index, 1] = end[each] if best[each] > whole else last
    return scores, stretches
