"""llama-server's slots, each lent to one answer at a time.

Between two steps a slot looks idle, and the server would give it to another request. The answer
would then have its whole prompt read again.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import orjson

from pivotmark.upstream.client import Json

_BLOCK = 256  # bytes
_MOST_BLOCKS = 1024


class Slots:
    def __init__(self, count: int) -> None:
        self._room = asyncio.Semaphore(count)
        # The longest idle first, each with hashes of its last prompt: no text is kept.
        self._free: dict[int, list[int]] = {slot: [] for slot in range(count)}

    @asynccontextmanager
    async def lend(self, body: Json) -> AsyncIterator[int]:
        """Wait for a slot, and take the one that has read most of this prompt already."""
        text = orjson.dumps(body.get("messages") or body.get("prompt"))[: _BLOCK * _MOST_BLOCKS]
        blocks = [hash(text[start : start + _BLOCK]) for start in range(0, len(text), _BLOCK)]
        async with self._room:
            slot = max(self._free, key=lambda slot: _worth(self._free[slot], blocks))
            del self._free[slot]
            try:
                yield slot
            finally:
                self._free[slot] = blocks


def _worth(held: list[int], wanted: list[int]) -> int:
    """Blocks in common, unless taking the slot would wipe most of another conversation."""
    pairs = enumerate(zip(held, wanted, strict=False))
    shared = next((n for n, (one, other) in pairs if one != other), min(len(held), len(wanted)))
    return shared if 2 * shared >= len(held) else 0
