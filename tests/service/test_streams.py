"""Clients that stop reading or sending, and links that go silent."""

import queue
import socket
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from navcore import LimitError
from service import Client, Query, Server, ServerError
from service.grpc.client import calls
from service.grpc.generated import episodes_pb2_grpc, routing_pb2, routing_pb2_grpc
from service.grpc.generated.common_pb2 import FilePiece
from service.grpc.server import admission
from terrain import Terrain
from tests.service.waiting import wait_until

HEIGHTS = np.zeros((1024, 1024), np.float32)
PLANE_BYTES = HEIGHTS.nbytes


@contextmanager
def stalled_readers(server, count):
    """Streams of one plane each, on a connection whose buffer takes only a little of one."""
    with (
        Client(server.address) as client,
        grpc.insecure_channel(server.address, [("grpc.http2.bdp_probe", 0)]) as channel,
    ):
        map_ = client.open_map(Terrain.from_array(HEIGHTS))
        request = routing_pb2.ReadPlanesRequest(query={"map_id": map_.id}, names=["height"])
        stub, streams = routing_pb2_grpc.RoutingStub(channel), []
        for _ in range(count):
            streams.append(stub.ReadPlanes(request))
            next(streams[-1])
        yield map_, streams


def ending(stream):
    with suppress(grpc.RpcError):
        list(stream)
    return stream.code().name


def test_a_stream_that_is_not_read_times_out():
    with Server(stall_timeout_s=1) as server, stalled_readers(server, 1) as (_, [stream]):
        wait_until(lambda: not server._admission.calls)
        assert ending(stream) == "CANCELLED"


@pytest.mark.parametrize("method", ["Episodes/UploadBundle", "Routing/GetMap", "Control/Drive"])
def test_a_call_whose_request_does_not_come_times_out(method):
    with Server(stall_timeout_s=0.1) as server, grpc.insecure_channel(server.address) as channel:
        requests = queue.Queue()
        call = channel.stream_stream(f"/navsim.v1.{method}")(iter(requests.get, None), timeout=100)
        assert ending(call) == "CANCELLED"
        requests.put(None)


def test_a_slow_upload_and_a_thoughtful_controller_do_not_time_out(site):
    def slowly():
        for _ in range(15):
            yield FilePiece(name="file", data=b"1")
            time.sleep(0.1)

    with (
        Server(stall_timeout_s=1) as server,
        Client(server.address) as client,
        grpc.insecure_channel(server.address) as channel,
        client.create_episode(site / "episode.yaml") as live,
        live.control([]) as controller,
    ):
        assert episodes_pb2_grpc.EpisodesStub(channel).UploadBundle(slowly()).bundle_id
        assert controller.act({}).tick == 1


def test_stalled_streams_hold_no_place_in_the_queue(server, monkeypatch):
    monkeypatch.setenv("NAVSIM_MAX_QUEUED", "4")
    with stalled_readers(server, 8) as (map_, streams):
        assert map_.read_planes(Query(), ["height"])["height"].shape == HEIGHTS.shape
        assert {ending(stream) for stream in streams} == {"OK"}


@pytest.mark.parametrize(("limit", "value"), [("CALLS", 3), ("STREAM_BYTES", 3 * PLANE_BYTES)])
def test_the_longest_stalled_stream_gives_way_at_a_limit(limit, value, monkeypatch):
    monkeypatch.setenv(f"NAVSIM_MAX_{limit}", str(value))
    monkeypatch.setattr(admission, "STALLED_S", 1e9)
    monkeypatch.setattr(admission, "SWEEP_S", 1e3)
    monkeypatch.setattr(admission, "WAIT_FOR_MEMORY_S", 0.1)
    with Server() as server, stalled_readers(server, 3) as (map_, streams):
        assert server._admission.held_bytes() == 3 * PLANE_BYTES
        with pytest.raises(LimitError, match=limit) as error:
            map_.read_planes(Query(), ["height"])
        assert error.value.reason == "SERVER_BUSY"
        monkeypatch.setattr(admission, "STALLED_S", 0)
        monkeypatch.setattr(admission, "WAIT_FOR_MEMORY_S", 100)
        assert map_.read_planes(Query(), ["height"])
        assert sorted(map(ending, streams)) == ["CANCELLED", "OK", "OK"]


def test_stalled_streams_past_the_memory_limit_are_dropped_unasked(monkeypatch):
    monkeypatch.setattr(admission, "STALLED_S", 0)
    with Server() as server, stalled_readers(server, 4) as (_, streams):
        each = PLANE_BYTES + admission.BUFFER_BYTES
        monkeypatch.setenv("NAVSIM_MAX_STREAM_BYTES", str(2 * each))
        wait_until(lambda: len(server._admission.calls) == 2)
        assert sorted(map(ending, streams)) == ["CANCELLED", "CANCELLED", "OK", "OK"]


@contextmanager
def relay(address):
    """Passes one connection on to a server, and swallows its bytes once `silent` is set."""
    host, port = address.split(":")
    silent = threading.Event()
    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))

        def copy(source, target):
            with suppress(OSError):
                while data := source.recv(65536):
                    if not silent.is_set():
                        target.sendall(data)

        def accept():
            near = stack.enter_context(listener.accept()[0])
            far = stack.enter_context(socket.create_connection((host, int(port))))
            threading.Thread(target=copy, args=(far, near), daemon=True).start()
            copy(near, far)

        threading.Thread(target=accept, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}", silent


def test_the_client_gives_up_on_a_silent_link(server, monkeypatch):
    monkeypatch.setattr(calls, "KEEPALIVE_MS", 1000)
    with relay(server.address) as (address, silent), Client(address, timeout_s=50) as client:
        client.list_episodes()
        silent.set()
        with pytest.raises(ServerError) as error:
            client.list_episodes()
        assert error.value.reason == "UNAVAILABLE"


def test_the_server_keeps_a_client_that_pings(server):
    """By default gRPC drops a client at the fourth ping within five minutes."""
    options = [("grpc.keepalive_time_ms", 1100), ("grpc.http2.max_pings_without_data", 0)]
    with grpc.insecure_channel(server.address, options) as channel:
        quiet = health_pb2_grpc.HealthStub(channel).Watch(
            health_pb2.HealthCheckRequest(), timeout=6
        )
        assert ending(quiet) == "DEADLINE_EXCEEDED"
