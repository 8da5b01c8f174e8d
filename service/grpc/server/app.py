"""Starts and stops the server: gRPC, and HTTP beside it."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from navcore.errors import InputError
from navcore.limits import Limit
from service.addresses import is_loopback, join_address
from service.grpc.generated import (
    control_pb2,
    dispatch_pb2,
    episodes_pb2,
    fitting_pb2,
    routing_pb2,
    storage_pb2,
    studies_pb2,
)
from service.grpc.server.admission import MAX_CALLS, Admission
from service.grpc.server.calls import Shared, add_service
from service.grpc.server.monitoring import Monitor
from service.grpc.server.options import ServerOptions
from service.grpc.server.security import RequireToken, Tokens, tls_credentials
from service.grpc.server.services.control import ControlService
from service.grpc.server.services.dispatch import DispatchService
from service.grpc.server.services.episodes import EpisodeService
from service.grpc.server.services.fitting import FittingService
from service.grpc.server.services.live import LiveService
from service.grpc.server.services.routing import RoutingService
from service.grpc.server.services.storage import StorageService
from service.grpc.server.services.studies import StudyService
from service.http.hosting import HttpHost
from service.http.osrm.app import OsrmApi
from service.live.registry import Registry
from service.named_maps import NamedMap, open_named_maps
from service.storage.store import Store

MAX_REQUEST_BYTES = Limit("request_bytes", 64 << 20, "bytes in one gRPC message to the server")
SPARE_THREADS = 32
"""Beyond the limit on calls, so that health still answers when that is reached."""
LEAST_PING_INTERVAL_MS = 1000
"""A client that pings more often is dropped. gRPC's default of 5 minutes defeats keepalive."""
LAST_FRAME_S = 0.5
"""At a stop, how long watchers have to take their episode's end."""


class Server:
    """Takes calls from the moment that it is made. Keywords are the fields of `ServerOptions`.

    Health says NOT_SERVING until `warm_up` has returned.
    """

    def __init__(self, options: ServerOptions | None = None, **changes: Any) -> None:
        self.options = options = (options or ServerOptions(port=0)).with_values(changes, "server")
        _check_exposure(options)
        self._health = health.HealthServicer()
        self._monitor = Monitor()
        self._tokens = Tokens(options.token_file) if options.token_file else None
        self._maps = _open_maps(options)
        self._api: OsrmApi | None = None
        self._http: HttpHost | None = None
        with ExitStack() as cleanup:
            folder = options.data_dir or cleanup.enter_context(tempfile.TemporaryDirectory())
            store = Store(Path(folder), {f for each in self._maps.values() for f in each.folders})
            self._admission = Admission(options.stall_timeout_s, options.idle_timeout_s)
            cleanup.callback(self._admission.close)
            self._episodes = Registry(store, options.idle_timeout_s)
            cleanup.callback(self._episodes.shut_down)
            self._grpc = self._new_grpc_server(cleanup)
            shared = Shared(store, self._admission, self._monitor, self._tokens)
            self.service_names = self._add_services(shared)
            self._set_health(health_pb2.HealthCheckResponse.NOT_SERVING)
            self.metrics_address = self._expose_metrics(cleanup)
            self.address = self._bind()
            self._grpc.start()
            cleanup.callback(self._grpc.stop, 0)
            self.http_url = self._serve_http(shared, cleanup)
            self._cleanup = cleanup.pop_all()

    def warm_up(self) -> None:
        """Load or compile the kernels, so that no call waits for them, and report SERVING."""
        from service.grpc.server.warming import warm_kernels

        warm_kernels()
        if self._api:
            self._api.warm_up()
        self._set_health(health_pb2.HealthCheckResponse.SERVING)

    @property
    def map_warnings(self) -> dict[str, list[str]]:
        """What was assumed in opening each named map."""
        return {name: each.warnings for name, each in self._maps.items()}

    def stop(self, grace_s: float = 0.0) -> None:
        """Refuse new calls and store the live episodes' recordings. Other calls get `grace_s`."""
        self._health.enter_graceful_shutdown()
        stopped = self._grpc.stop(grace_s)
        if self._http:
            self._http.drain(grace_s)
        self._episodes.shut_down()
        if not stopped.wait(LAST_FRAME_S):
            self._admission.drop_followers()
        stopped.wait()
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _new_grpc_server(self, cleanup: ExitStack) -> grpc.Server:
        threads = MAX_CALLS.value + SPARE_THREADS
        return grpc.server(
            cleanup.enter_context(ThreadPoolExecutor(threads, "navsim-call")),
            interceptors=[RequireToken(self._tokens, self._monitor)] if self._tokens else [],
            maximum_concurrent_rpcs=threads,
            options=[
                ("grpc.max_receive_message_length", MAX_REQUEST_BYTES.value),
                ("grpc.so_reuseport", 0),  # a second server on the port must fail, not share it
                ("grpc.keepalive_time_ms", 60_000),  # frees the calls of a client that vanished
                ("grpc.keepalive_permit_without_calls", 1),
                ("grpc.http2.min_ping_interval_without_data_ms", LEAST_PING_INTERVAL_MS),
            ],
        )

    def _add_services(self, shared: Shared) -> list[str]:
        store = shared.store
        routing = RoutingService(store, self._admission, self._maps)
        services = [
            (routing_pb2, "Routing", routing),
            (dispatch_pb2, "Dispatch", DispatchService(store, self._admission, routing)),
            (episodes_pb2, "Episodes", EpisodeService(store)),
            (episodes_pb2, "LiveEpisodes", LiveService(store, self._episodes)),
            (control_pb2, "Control", ControlService(self._episodes)),
            (fitting_pb2, "Fitting", FittingService()),
            (studies_pb2, "Studies", StudyService(store)),
            (storage_pb2, "Storage", StorageService(store)),
        ]
        names = []
        for module, name, service in services:
            descriptor = module.DESCRIPTOR.services_by_name[name]
            add_service(self._grpc, descriptor, service, shared)
            names.append(descriptor.full_name)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._grpc)
        listed = [*names, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(listed, self._grpc)
        return names

    def _serve_http(self, shared: Shared, cleanup: ExitStack) -> str | None:
        options = self.options
        if options.http_port is None:
            return None
        # No more than may compute, as each thread comes to hold megabytes of its own for PROJ.
        threads = self._admission.worker_count
        workers = cleanup.enter_context(ThreadPoolExecutor(threads, "navsim-request"))
        self._api = OsrmApi(self._maps, shared, options, workers)
        where, tls = (options.host, options.http_port), (options.tls_cert, options.tls_key)
        try:
            self._http = HttpHost(self._api.app, *where, options.stall_timeout_s, *tls)
        except OSError as error:
            raise InputError(
                f"cannot listen on {join_address(*where)} ({error.strerror}); "
                "choose another --http-port"
            ) from None
        cleanup.callback(self._http.close)
        scheme = "https" if options.tls_cert else "http"
        return f"{scheme}://{join_address(options.host, self._http.address[1])}"

    def _set_health(self, status: int) -> None:
        for name in ("", *self.service_names):
            self._health.set(name, status)

    def _expose_metrics(self, cleanup: ExitStack) -> str | None:
        monitor, admission, options = self._monitor, self._admission, self.options
        monitor.gauge("open_calls", "Calls under way.", lambda: len(admission.calls))
        monitor.gauge("queued_calls", "Calls computing or queued.", lambda: admission.queued)
        monitor.gauge("stream_bytes", "Held for open streams.", admission.held_bytes)
        monitor.gauge("live_episodes", "Episodes that are open.", lambda: len(self._episodes))
        if options.metrics_port is None:
            return None
        port = cleanup.enter_context(monitor.exposed(options.metrics_host, options.metrics_port))
        return join_address(options.metrics_host, port)

    def _bind(self) -> str:
        options = self.options
        address = join_address(options.host, options.port)
        try:
            if options.tls_cert and options.tls_key:
                credentials = tls_credentials(options.tls_cert, options.tls_key)
                return join_address(options.host, self._grpc.add_secure_port(address, credentials))
            return join_address(options.host, self._grpc.add_insecure_port(address))
        except RuntimeError:
            raise InputError(
                f"cannot listen on {address}, which may be in use; choose another --port"
            ) from None


def _open_maps(options: ServerOptions) -> dict[str, NamedMap]:
    maps = open_named_maps(options.maps) if options.maps else {}
    for name, each in maps.items():
        if options.http_port is not None and not each.map.frame.is_on_earth:
            raise InputError(
                f"{options.maps}: {name}: the map has no longitudes and latitudes, which HTTP "
                "speaks in; name its system with 'terrain: {crs: ...}', or leave it out"
            )
    return maps


def _check_exposure(options: ServerOptions) -> None:
    is_guarded = options.tls_cert and options.token_file
    if not (is_loopback(options.host) or is_guarded or options.insecure):
        raise InputError(
            f"{options.host} can be reached from other machines, so it needs TLS (--tls-cert, "
            "--tls-key) and tokens (--token-file); or pass --insecure"
        )
