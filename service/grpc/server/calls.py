"""What surrounds every call: its owner, its job, its turn, its warnings and its status.

A service's methods have the names in the `.proto` files, and take the request alone.
"""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from contextvars import Context, ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from navcore.errors import InputError, collect_warnings
from navcore.jobs import Job
from service.grpc.server.admission import Admission, OpenCall
from service.grpc.server.monitoring import Monitor
from service.grpc.server.security import Tokens
from service.grpc.server.statuses import DROPPED, GONE, OK, Outcome
from service.storage.store import Store

PROGRESS_INTERVAL_S = 0.25
"""Between the messages of a stream that reports progress."""

F = TypeVar("F", bound=Callable[..., Any])

_current: ContextVar[OpenCall] = ContextVar("call")


def current_call() -> OpenCall:
    return _current.get()


def heavy(method: F) -> F:
    """Marks a method that computes, and so queues for a worker."""
    vars(method)["is_heavy"] = True
    return method


def follows_episode(method: F) -> F:
    """Marks a stream that lasts as long as a live episode does."""
    vars(method)["follows_episode"] = True
    return method


@dataclass(frozen=True)
class Shared:
    """What all the calls of one server share."""

    store: Store
    admission: Admission
    monitor: Monitor
    tokens: Tokens | None


def add_service(
    server: grpc.Server, descriptor: ServiceDescriptor, service: object, shared: Shared
) -> None:
    handlers = {
        method.name: _Method(method, getattr(service, method.name), shared).handler()
        for method in descriptor.methods
    }
    generic = grpc.method_handlers_generic_handler(descriptor.full_name, handlers)
    server.add_generic_rpc_handlers([generic])


class _Method:
    def __init__(
        self, descriptor: MethodDescriptor, work: Callable[[Any], Any], shared: Shared
    ) -> None:
        self._descriptor, self._work, self._shared = descriptor, work, shared
        self._is_heavy = getattr(work, "is_heavy", False)
        self._follows_episode = getattr(work, "follows_episode", False)

    def handler(self) -> Any:
        """A single request is taken as a stream too, so that the wait for it can time out."""
        method = self._descriptor
        read = GetMessageClass(method.input_type).FromString
        write = GetMessageClass(method.output_type).SerializeToString
        if method.server_streaming:
            return grpc.stream_stream_rpc_method_handler(self._stream, read, write)
        return grpc.stream_unary_rpc_method_handler(self._unary, read, write)

    def _unary(self, requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
        with self._serving(context) as call:
            request = self._request(call, requests)
            with self._turn(may_refuse=True):
                return self._work(request)

    def _stream(self, requests: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
        # gRPC drops a cancelled stream without closing it. Variables of its own keep that
        # call's job and confinement from reaching the next call on the same thread.
        variables, messages = Context(), self._messages(requests, context)
        try:
            while (message := variables.run(next, messages, None)) is not None:
                yield message
        finally:
            variables.run(messages.close)

    def _messages(
        self, requests: Iterator[Any], context: grpc.ServicerContext
    ) -> Generator[Any, None, None]:
        with (
            self._serving(context) as call,
            closing(self._work(self._request(call, requests))) as messages,
        ):
            is_first = True
            while True:
                with self._turn(may_refuse=is_first):  # not held while a slow client reads
                    message, is_first = next(messages, None), False
                if message is None:
                    return
                with call.waiting_for_client():
                    yield message
                call.messages_sent += 1

    def _turn(self, may_refuse: bool) -> AbstractContextManager[None]:
        return self._shared.admission.turn(may_refuse) if self._is_heavy else nullcontext()

    def _request(self, call: OpenCall, requests: Iterator[Any]) -> Any:
        if self._descriptor.client_streaming:
            return self._each_request(call, requests)
        with call.waiting_for_client():
            request = next(requests, None)
        if request is None:
            raise InputError("the call has no request; send one")
        return request

    def _each_request(self, call: OpenCall, requests: Iterator[Any]) -> Iterator[Any]:
        while True:
            with call.waiting_for_client():
                request = next(requests, None)
            if request is None:
                return
            yield request
            if self._follows_episode:  # a controller may think for as long as its episode lives
                yield from requests
                return

    @contextmanager
    def _serving(self, context: grpc.ServicerContext) -> Iterator[OpenCall]:
        shared, job, started = self._shared, Job(), time.perf_counter()
        owner = shared.tokens.owner(context.invocation_metadata()) if shared.tokens else ""
        assert owner is not None  # the interceptor lets no other call through
        call, outcome = OpenCall(owner, context.cancel, self._follows_episode), GONE
        if (left_s := context.time_remaining()) is not None:
            call.due_s = time.monotonic() + left_s
        if not context.add_callback(job.cancel):  # also called when the deadline passes
            job.cancel()
        token = _current.set(call)
        with collect_warnings() as warnings:
            try:
                with job.active(), shared.admission.admitted(call):
                    yield call
                outcome = OK
            except Exception as error:
                outcome = Outcome.of(error)
            finally:
                _current.reset(token)
                code, _, message = DROPPED if call.is_dropped else outcome
                seconds = time.perf_counter() - started
                shared.monitor.call_ended(self._descriptor.name, code, seconds, message)
        outcome.send(context, warnings, shared.store.without_paths)
