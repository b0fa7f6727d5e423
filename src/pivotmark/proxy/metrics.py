"""What the proxy counts. No label holds anything that a caller wrote."""

from collections.abc import Callable

from prometheus_client import Counter

from pivotmark.upstream.client import Json
from pivotmark.web.metrics import RequestMetrics


class ProxyMetrics(RequestMetrics):
    def __init__(self, keys_are_stale: Callable[[], bool]) -> None:
        super().__init__(keys_are_stale)
        self._replies = Counter(
            "pivotmark_replies",
            "Replies completed, by their key or by why they have no mark",
            ["marked", "key_id", "reason"],
            registry=self._private,
        )
        self._refusals = Counter(
            "pivotmark_refusals",
            "Requests refused because they could carry no mark",
            ["reason"],
            registry=self._private,
        )
        self._broken_off = Counter(
            "pivotmark_replies_broken_off",
            "Replies that the caller left or the upstream failed",
            ["by"],
            registry=self._private,
        )

    def count_reply(self, mark: Json) -> None:
        marked = str(mark["marked"]).lower()
        self._replies.labels(marked, mark.get("key_id", ""), mark.get("reason", "")).inc()

    def count_refusal(self, reason: str) -> None:
        self._refusals.labels(reason).inc()

    def count_broken_off(self, by: str) -> None:
        self._broken_off.labels(by).inc()
