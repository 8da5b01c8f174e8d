"""The HTTP application: what surrounds each request, as `grpc.server.calls` does each call."""

import asyncio
import json
import re
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any

import grpc
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from navcore.errors import NavsimError, collect_warnings, suggest
from navcore.jobs import Job
from service.addresses import is_local_target, is_loopback
from service.grpc.server.admission import OpenCall
from service.grpc.server.calls import Shared
from service.grpc.server.options import ServerOptions
from service.grpc.server.statuses import GONE, OK, Outcome
from service.http.osrm.errors import OsrmError
from service.http.osrm.match import match
from service.http.osrm.nearest import nearest
from service.http.osrm.queries import Queries
from service.http.osrm.request import Asked
from service.http.osrm.route import route
from service.http.osrm.table import table
from service.named_maps import NamedMap

SERVICES: dict[str, Callable[[Asked, Queries, str], dict[str, Any]]] = {
    "route": route,
    "table": table,
    "nearest": nearest,
    "match": match,
}
POLL_S = 0.1
"""How soon a request's work is cancelled, once its client has gone or its time is up."""

_PATH = re.compile(r"(?:/maps/([^/]+))?/([^/]+)/(v\d+)/([^/]+)/(.+)")
_HEADERS = {"X-Content-Type-Options": "nosniff"}
_UNKNOWN_TOKEN = Outcome(
    grpc.StatusCode.UNAUTHENTICATED,
    "UNAUTHENTICATED",
    "send the header 'Authorization: Bearer TOKEN'",
)
_OTHER_HOST = Outcome(
    grpc.StatusCode.PERMISSION_DENIED,
    "UNAUTHENTICATED",
    "without tokens this server answers only as localhost; give it --token-file or --insecure",
)
_LATE = Outcome(grpc.StatusCode.DEADLINE_EXCEEDED, "DEADLINE_EXCEEDED")
_BY_REASON = {
    "SERVER_BUSY": (503, "Busy"),
    "OUT_OF_MEMORY": (503, "Busy"),
    "CANCELLED": (503, "Cancelled"),
    "DEADLINE_EXCEEDED": (504, "Timeout"),
    "INTERNAL": (500, "InternalError"),
    "LIMIT_EXCEEDED": (400, "TooBig"),
}
_BY_STATUS = {
    grpc.StatusCode.UNAUTHENTICATED: (401, "Unauthorized"),
    grpc.StatusCode.PERMISSION_DENIED: (403, "Forbidden"),
    grpc.StatusCode.FAILED_PRECONDITION: (400, "NoRoute"),
}


class OsrmApi:
    """`app` answers on the first map, and under /maps/NAME on any."""

    def __init__(
        self,
        maps: Mapping[str, NamedMap],
        shared: Shared,
        options: ServerOptions,
        workers: Executor,
    ) -> None:
        self._maps = {name: Queries(named) for name, named in maps.items()}
        self._shared, self._workers, self._timeout_s = shared, workers, options.http_timeout_s
        # A site can have its own name resolve to loopback, and so get round the rule on origins.
        self._is_local = is_loopback(options.host) and not (shared.tokens or options.insecure)
        self._is_serving = False
        cors = Middleware(
            CORSMiddleware, allow_origins=options.http_origin, allow_headers=["Authorization"]
        )
        self.app = Starlette(
            routes=[Route("/healthz", self._health), Route("/{path:path}", self._serve)],
            middleware=[cors] if options.http_origin else [],
            exception_handlers={405: _only_get},
        )

    def warm_up(self) -> None:
        """Build what the first routes of a client that names no vehicle would wait for."""
        for queries in self._maps.values():
            if queries.map.roads:
                with collect_warnings(), suppress(NavsimError):  # a request will say what is wrong
                    queries.map.router(queries.get("driving", {"objective": "time"})).prepare()
        self._is_serving = True

    async def _health(self, request: Request) -> Response:
        status, code = (200, "Ok") if self._is_serving else (503, "Starting")
        return _response(_json({"code": code}), status)

    async def _serve(self, request: Request) -> Response:
        started, job, outcome, code = time.perf_counter(), Job(), GONE, None
        parts = _PATH.fullmatch(request.scope["path"])
        try:
            outcome, body = await self._outcome(request, parts, job)
        except Exception as error:
            outcome, code = Outcome.of(error), error.code if isinstance(error, OsrmError) else None
        finally:
            job.cancel()
            method = f"http_{parts[2]}" if parts and parts[2] in SERVICES else "http"
            seconds = time.perf_counter() - started
            self._shared.monitor.call_ended(method, outcome.code, seconds, outcome.message)
        return _response(body, 200) if outcome is OK else self._refusal(outcome, code)

    async def _outcome(
        self, request: Request, parts: re.Match[str] | None, job: Job
    ) -> tuple[Outcome, bytes]:
        tokens, due_s = self._shared.tokens, time.monotonic() + self._timeout_s
        if self._is_local and not is_local_target(request.headers.get("host", "localhost")):
            return _OTHER_HOST, b""
        if (owner := tokens.owner(request.headers) if tokens else "") is None:
            return _UNKNOWN_TOKEN, b""
        admission = self._shared.admission
        with admission.admitted(OpenCall(owner, job.cancel, due_s=due_s)), admission.in_queue():
            query = request.scope["query_string"].decode(errors="replace")
            loop = asyncio.get_running_loop()
            work = loop.run_in_executor(self._workers, self._answer, parts, query, job)
            try:
                while not (await asyncio.wait([work], timeout=POLL_S))[0]:
                    if await request.is_disconnected():
                        return GONE, b""
                    if time.monotonic() > due_s:
                        late = f"no answer in {self._timeout_s:g} s; ask for less at a time"
                        return _LATE._replace(message=late), b""
            finally:
                work.cancel()
            return OK, work.result()

    def _answer(self, parts: re.Match[str] | None, query: str, job: Job) -> bytes:
        if parts is None:
            raise OsrmError("InvalidUrl", "write /SERVICE/v1/VEHICLE/LON,LAT;LON,LAT")
        name, service, version, profile, coordinates = parts.groups()
        if service not in SERVICES:
            raise OsrmError("InvalidService", f"the services are {', '.join(SERVICES)}")
        if version != "v1":
            raise OsrmError("InvalidVersion", "the only version is v1")
        if (queries := self._maps.get(name or next(iter(self._maps)))) is None:
            raise OsrmError(
                "InvalidUrl", f"there is no map '{name[:80]}'; {suggest(name, self._maps)}"
            )
        with job.active(), collect_warnings() as warnings, self._shared.admission.worker():
            answer = SERVICES[service](Asked(service, coordinates, query), queries, profile)
            if warnings:
                answer["warnings"] = list(map(self._shared.store.without_paths, warnings))
            return _json({"code": "Ok", **answer})

    def _refusal(self, outcome: Outcome, own_code: str | None) -> Response:
        status, code = _BY_REASON.get(outcome.reason or "") or _BY_STATUS.get(
            outcome.code, (400, own_code or "InvalidValue")
        )
        message = self._shared.store.without_paths(outcome.message)
        reason = {} if own_code else {"reason": outcome.reason}
        response = _response(_json({"code": code, "message": message, **reason}), status)
        if status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response


async def _only_get(request: Request, error: Exception) -> Response:
    return _response(_json({"code": "InvalidUrl", "message": "use GET, without a body"}), 400)


def _json(answer: dict[str, Any]) -> bytes:
    return json.dumps(answer, separators=(",", ":"), allow_nan=False).encode()


def _response(body: bytes, status: int) -> Response:
    return Response(body, status, _HEADERS, "application/json")
