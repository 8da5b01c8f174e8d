"""Named maps, and the guards that HTTP shares with gRPC."""

import socket
import threading
import time

import pytest

from navcore.errors import InputError, NotFoundError
from navcore.jobs import current_job
from navsim.maps.map import Query
from planners.requests.trips import Trip
from service import Client, Server
from service.http.osrm import app
from tests.service.http.asking import HIGH, MILL, ask, get, path

ROUTE = f"/route/v1/car/{path(MILL, HIGH)}"


def test_version_1_of_the_maps_file_serves_both_protocols_by_name(town):
    def energy_kj(under):
        return ask(town, "route", [MILL, HIGH], "", "ev-van", under)["routes"][0]["energy_kj"]

    assert energy_kj("") == energy_kj("/maps/town") > energy_kj("/maps/flat") + 300
    with Client(town.address) as client:
        route = client.get_map("town").route(Query("ev-van", objective="time"), Trip(MILL, HIGH))
        assert route.energy_kj == pytest.approx(energy_kj(""), abs=1e-3)
        with pytest.raises(NotFoundError):
            client.get_map("city")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 2\na: a.osm", "line 1: version: is of the newer format 2"),
        ("map: a.osm", "give each map a name"),
        ("version: 1", "give each map a name"),
        ("my town: a.osm", "'my town' cannot stand in a URL"),
        ("a: a.osm\nb:\n  map: b.osm\n  dems: b.tif", "line 4: .*did you mean 'dem'"),
        ("a:", "line 1: maps.a.map: is missing"),
        ("a: a.osm", "maps.yaml: a: .*a.osm"),
        ("a: {map: a.osm, vehicles: {van: ev-vann}}", "did you mean 'ev-van'"),
        ("a: local.asc", "a: the map has no longitudes"),
    ],
)
def test_a_bad_maps_file_is_refused_with_its_place(tmp_path, text, message):
    (tmp_path / "maps.yaml").write_text(text)
    header = "ncols 3\nnrows 3\nxllcorner 500\nyllcorner 500\ncellsize 10\n"
    (tmp_path / "local.asc").write_text(header + "1 2 3\n" * 3)
    with pytest.raises(InputError, match=message):
        Server(maps=tmp_path / "maps.yaml", http_port=0)


def test_options_that_would_do_nothing_are_refused(town, maps_file):
    with pytest.raises(InputError, match="--maps"):
        Server(http_port=0)
    with pytest.raises(InputError, match="add --http-port"):
        Server(http_origin=["https://site.example"])
    with pytest.raises(InputError, match="another --http-port"):
        Server(maps=maps_file, http_port=int(town.http_url.rpartition(":")[2]))


def test_health_waits_for_the_warming(maps_file, monkeypatch):
    monkeypatch.setattr("service.grpc.server.warming.warm_kernels", lambda: None)
    with Server(maps=maps_file, http_port=0) as server:
        assert get(f"{server.http_url}/healthz").status_code == 503
        server.warm_up()
        assert get(f"{server.http_url}/healthz").status_code == 200


def test_other_sites_are_let_in_only_by_name(town, maps_file):
    def allowed(server, origin):
        response = get(server.http_url + ROUTE, headers={"Origin": origin})
        return response.headers.get("Access-Control-Allow-Origin")

    assert allowed(town, "https://site.example") is None
    assert get(town.http_url + ROUTE, headers={"Host": "site.example"}).status_code == 403
    with Server(maps=maps_file, http_port=0, http_origin=["https://Site.example/"]) as server:
        assert allowed(server, "https://site.example") == "https://site.example"
        assert allowed(server, "https://other.example") is None


def test_a_full_queue_is_busy(town, monkeypatch):
    monkeypatch.setenv("NAVSIM_MAX_QUEUED", "0")
    response = get(town.http_url + ROUTE)
    assert (response.status_code, response.json()["reason"]) == (503, "SERVER_BUSY")


@pytest.fixture
def endless(monkeypatch):
    """Makes a route go on until it is cancelled. Gives the events of its start and its end."""
    began, ended = threading.Event(), threading.Event()

    def route(*arguments):
        began.set()
        try:
            while True:
                current_job().check()
                time.sleep(0.01)
        finally:
            ended.set()

    monkeypatch.setitem(app.SERVICES, "route", route)
    return began, ended


def connect(server):
    return socket.create_connection(("127.0.0.1", int(server.http_url.rpartition(":")[2])), 30)


def test_work_ends_at_the_deadline(maps_file, endless):
    with Server(maps=maps_file, http_port=0, http_timeout_s=0.2) as server:
        assert get(server.http_url + ROUTE).status_code == 504
        assert endless[1].wait(30)


@pytest.mark.parametrize("leaving", ["client", "server"])
def test_work_ends_when_either_side_goes(maps_file, endless, leaving):
    with Server(maps=maps_file, http_port=0) as server, connect(server) as connection:
        connection.sendall(f"GET {ROUTE} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert endless[0].wait(30)
        (connection.close if leaving == "client" else server.stop)()
        assert endless[1].wait(30)


def test_a_client_that_never_finishes_its_request_is_dropped(maps_file):
    with (
        Server(maps=maps_file, http_port=0, stall_timeout_s=0.1) as server,
        connect(server) as open_,
    ):
        open_.sendall(b"GET /route")
        assert open_.recv(1) == b""
