"""Prometheus metrics."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

if TYPE_CHECKING:
    from pivotmark.verify.result import Result


class RequestMetrics:
    """Strangers see only request counts: verdicts and durations tell of other people's texts."""

    def __init__(self, keys_are_stale: Callable[[], bool]) -> None:
        self._public = CollectorRegistry()
        self._private = CollectorRegistry()
        self._requests = Counter(
            "pivotmark_requests", "Requests answered", ["route", "status"], registry=self._public
        )
        self._seconds = Histogram(
            "pivotmark_request_seconds", "Time to answer", ["route"], registry=self._private
        )
        Gauge(
            "pivotmark_keys_stale", "1 while the key files cannot be used", registry=self._private
        ).set_function(keys_are_stale)
        ProcessCollector(registry=self._private)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def exposition(self, *, trusted: bool) -> bytes:
        return generate_latest(self._public) + (generate_latest(self._private) if trusted else b"")


class Metrics(RequestMetrics):
    def __init__(self, keys_are_stale: Callable[[], bool]) -> None:
        super().__init__(keys_are_stale)
        self._documents = Counter(
            "pivotmark_documents", "Documents checked", ["verdict"], registry=self._private
        )

    def count_results(self, results: Iterable["Result"]) -> None:
        for result in results:
            self._documents.labels(result.verdict).inc()
