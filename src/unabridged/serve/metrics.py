"""What /metrics reports."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class Metrics:
    def __init__(self, usages: Sequence[Mapping[str, int]]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(_EndpointTokens(usages))
        self.requests = Counter(
            "unabridged_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "unabridged_request_seconds",
            "Time to answer a request.",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.in_progress = Gauge(
            "unabridged_requests_in_progress", "Requests admitted.", ["queue"], registry=registry
        )
        self._characters = Counter(
            "unabridged_translated_characters",
            "Source characters sent to /translate.",
            registry=registry,
        )
        self._flags = Counter(
            "unabridged_flags", "Flags on what /translate gave.", ["flag"], registry=registry
        )
        self.corrections = Counter(
            "unabridged_corrections", "Accepted segments and suggestions.", registry=registry
        )
        self.loaded = Gauge("unabridged_models_loaded", "Models in memory.", registry=registry)

    def translated(self, texts: Iterable[str], flags: Iterable[Iterable[str]]) -> None:
        self._characters.inc(sum(map(len, texts)))
        for flag in chain.from_iterable(flags):
            self._flags.labels(flag).inc()


class _EndpointTokens:
    """The backends do the counting."""

    def __init__(self, usages: Sequence[Mapping[str, int]]) -> None:
        self._usages = usages

    def collect(self) -> Iterator[CounterMetricFamily]:
        tokens = CounterMetricFamily(
            "unabridged_endpoint_tokens", "Tokens that --endpoint has used.", labels=["kind"]
        )
        for kind in ("prompt", "completion"):
            tokens.add_metric([kind], sum(usage.get(kind, 0) for usage in self._usages))
        yield tokens
