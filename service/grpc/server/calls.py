"""What surrounds every call: its job, its turn, its warnings, and its errors as gRPC statuses.

A service's methods have the names in the `.proto` files, and take the request alone.
"""

import contextvars
import errno
import logging
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Any, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from navcore.errors import NavsimError, collect_warnings
from navcore.jobs import Job
from service.grpc.server.admission import Admission
from service.grpc.server.monitoring import Monitor
from service.grpc.wire.common import STATUS_CODES, WARNING_KEY

F = TypeVar("F", bound=Callable[..., Any])

# Clients drop a call whose metadata, the status's message included, passes 8 KiB.
WARNING_BYTES = 3000
MESSAGE_BYTES = 1500

log = logging.getLogger("navsim.server")


def heavy(method: F) -> F:
    """Marks a method that computes, and so queues for a worker."""
    vars(method)["is_heavy"] = True
    return method


def add_service(
    server: grpc.Server,
    descriptor: ServiceDescriptor,
    service: object,
    gate: Admission,
    monitor: Monitor,
) -> None:
    handlers = {
        method.name: _Call(method, getattr(service, method.name), gate, monitor).handler()
        for method in descriptor.methods
    }
    generic = grpc.method_handlers_generic_handler(descriptor.full_name, handlers)
    server.add_generic_rpc_handlers([generic])


class _Call:
    def __init__(
        self,
        method: MethodDescriptor,
        work: Callable[[Any], Any],
        gate: Admission,
        monitor: Monitor,
    ) -> None:
        self._method, self._work, self._gate, self._monitor = method, work, gate, monitor
        is_heavy = getattr(work, "is_heavy", False)
        self._admitted: Any = gate.admitted if is_heavy else nullcontext
        self._turn: Any = gate.turn if is_heavy else nullcontext

    def handler(self) -> Any:
        method = self._method
        sides = [
            "stream" if s else "unary" for s in (method.client_streaming, method.server_streaming)
        ]
        return getattr(grpc, "{}_{}_rpc_method_handler".format(*sides))(
            self._stream if method.server_streaming else self._unary,
            GetMessageClass(method.input_type).FromString,
            GetMessageClass(method.output_type).SerializeToString,
        )

    def _unary(self, request: Any, context: grpc.ServicerContext) -> Any:
        with self._serving(context), self._turn():
            return self._work(request)

    def _stream(self, request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
        # gRPC drops a cancelled stream without closing it. Variables of its own keep that
        # call's job and confinement from reaching the next call on the same thread.
        variables, messages = contextvars.Context(), self._messages(request, context)
        try:
            while (message := variables.run(next, messages, None)) is not None:
                yield message
        finally:
            variables.run(messages.close)

    def _messages(self, request: Any, context: grpc.ServicerContext) -> Generator[Any, None, None]:
        with self._serving(context), closing(self._work(request)) as messages:
            while True:
                with self._turn():  # not held while a slow client reads
                    message = next(messages, None)
                if message is None:
                    return
                yield message

    @contextmanager
    def _serving(self, context: grpc.ServicerContext) -> Iterator[None]:
        job, started = Job(), time.perf_counter()
        code, message = grpc.StatusCode.CANCELLED, ""
        if not context.add_callback(job.cancel):  # also called when the deadline passes
            job.cancel()
        with collect_warnings() as warnings:
            try:
                with job.active(), self._gate.calls.one_more(), self._admitted():
                    yield
                code = grpc.StatusCode.OK
            except Exception as error:
                code, message = _status(error)
            finally:
                self._monitor.call_ended(
                    self._method.name, code, time.perf_counter() - started, message
                )
        if warnings:
            context.set_trailing_metadata(tuple(_warning_metadata(warnings)))
        if code != grpc.StatusCode.OK:
            context.abort(code, _clipped(message, MESSAGE_BYTES))


def _status(error: Exception) -> tuple[grpc.StatusCode, str]:
    if isinstance(error, NavsimError):
        codes = (code for kind, code in STATUS_CODES.items() if isinstance(error, kind))
        return next(codes, grpc.StatusCode.ABORTED), str(error)
    if isinstance(error, grpc.RpcError):
        return grpc.StatusCode.CANCELLED, "the client went away"
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOSPC:
        return grpc.StatusCode.RESOURCE_EXHAUSTED, "the server is out of memory or disk space"
    log.error("a call failed", exc_info=error)
    return grpc.StatusCode.INTERNAL, "the server failed; its log has the cause"


def _warning_metadata(warnings: list[str]) -> Iterator[tuple[str, bytes]]:
    room = WARNING_BYTES
    for index, warning in enumerate(warnings):
        if room <= 0:
            yield WARNING_KEY, f"{len(warnings) - index} more warnings were left out".encode()
            return
        text = _clipped(warning, MESSAGE_BYTES // 2).encode()
        room -= len(text) + 2 * len(WARNING_KEY) + 32
        yield WARNING_KEY, text


def _clipped(text: str, most_bytes: int) -> str:
    return text.encode(errors="replace")[:most_bytes].decode(errors="ignore")
