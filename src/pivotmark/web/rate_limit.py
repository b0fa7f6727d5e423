"""How many documents each public client may check."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable
from ipaddress import IPv6Address, ip_address

from starlette.exceptions import HTTPException

_MINUTE = 60.0


class RateLimit:
    """A bucket of `rate` documents for each client, refilled over a minute.

    Past `most_clients`, the client that has been silent longest is forgotten.
    """

    def __init__(
        self, rate: int, most_clients: int = 100_000, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._rate = rate
        self._most_clients = most_clients
        self._clock = clock
        self._buckets: OrderedDict[bytes, tuple[float, float]] = OrderedDict()

    def charge(self, address: str, documents: int, *, prepaid: int = 0) -> None:
        """Take a request's `documents` from the client's bucket, or refuse and take no more."""
        client, now = _subscriber(address), self._clock()
        left, then = self._buckets.pop(client, (self._rate, now))
        left = min(self._rate, left + (now - then) * self._rate / _MINUTE)
        due = max(0, documents - prepaid)
        self._buckets[client] = (left - due if due <= left else left, now)
        if len(self._buckets) > self._most_clients:
            self._buckets.popitem(last=False)
        if due > left:
            wait = math.ceil((documents - left) * _MINUTE / self._rate)
            raise HTTPException(
                429,
                f"the limit is {self._rate} documents a minute; try again in {wait} s",
                {"Retry-After": str(wait)},
            )


def _subscriber(address: str) -> bytes:
    """One IPv6 subscriber holds a whole /64. Whatever is no address shares one bucket."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return b""
    if isinstance(parsed, IPv6Address) and parsed.ipv4_mapped:
        parsed = parsed.ipv4_mapped
    return parsed.packed[:8]
