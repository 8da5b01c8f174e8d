"""Structured logs and Prometheus metrics."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

import grpc
import prometheus_client as prometheus

from navcore.errors import InputError

log = logging.getLogger("navsim.server")

SECONDS_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300)


class JsonLines(logging.Formatter):
    """One JSON object a line, so that nothing a client sends can forge an entry."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def log_event(message: str, **fields: object) -> None:
    log.info(message, extra={"fields": fields})


class Monitor:
    def __init__(self) -> None:
        self.registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        self._calls = prometheus.Counter(
            "navsim_calls", "Calls that have ended.", ["method", "code"], registry=registry
        )
        self._seconds = prometheus.Histogram(
            "navsim_call_seconds",
            "How long calls took.",
            ["method"],
            buckets=SECONDS_BUCKETS,
            registry=registry,
        )

    def gauge(self, name: str, description: str, read: Callable[[], float]) -> None:
        prometheus.Gauge(f"navsim_{name}", description, registry=self.registry).set_function(read)

    def call_ended(self, method: str, code: grpc.StatusCode, seconds: float, error: str) -> None:
        self._calls.labels(method, code.name).inc()
        self._seconds.labels(method).observe(seconds)
        if log.isEnabledFor(logging.INFO):
            cause = {"error": error[:1000]} if error else {}
            log_event("call", method=method, code=code.name, seconds=round(seconds, 6), **cause)

    @contextmanager
    def exposed(self, host: str, port: int) -> Iterator[int]:
        """Serve the metrics over HTTP; yields the port."""
        try:
            server, thread = prometheus.start_http_server(port, host, self.registry)
        except OSError as error:
            raise InputError(
                f"cannot serve metrics on {host}:{port} ({error.strerror}); choose another port"
            ) from None
        try:
            yield server.server_port
        finally:
            server.shutdown()
            server.server_close()
            thread.join()
