"""Paths cross the wire only when they are used."""

from dataclasses import replace
from pathlib import Path

import pytest

from navcore import InputError
from planners import read_trips
from service import Client, Query, Server, open_map
from service.grpc.wire import routing as wire

TOWN = Path(__file__).parents[2] / "examples" / "town"
NETWORK, TRIPS = TOWN / "town.net.xml", TOWN / "trips.csv"


@pytest.fixture
def sent(monkeypatch):
    """An item for each path that the server sends."""
    paths, encode = [], wire._path_message
    monkeypatch.setattr(wire, "_path_message", lambda route: paths.append(1) or encode(route))
    return paths


def test_a_path_is_fetched_when_it_is_read(client, sent, monkeypatch):
    monkeypatch.setattr("service.grpc.client.maps.PATHS_PER_FETCH", 2)
    first, second, third = read_trips(TRIPS)[:3]
    trips, query = [first, replace(second, vias=(third.goal,)), third], Query("ev-van")
    site, local = client.open_map(NETWORK), open_map(NETWORK).routes(query, trips)
    routes, single = site.routes(query, trips), site.route(query, first)
    for ours, theirs in zip(routes, local, strict=True):
        assert (ours.summary(), ours.ways) == (theirs.summary(), theirs.ways)
        assert ours.via_distances_m == theirs.via_distances_m
    assert not sent
    assert [r.path.tolist() for r in routes[:2]] == [r.path.tolist() for r in local[:2]]
    assert len(sent) == 2
    assert single.path.tolist() == local[0].path.tolist()


def test_routes_that_outlive_their_server_have_their_paths(sent):
    first, second = read_trips(TRIPS)[:2]
    with Server() as server, Client(server.address) as client:
        site = client.open_map(NETWORK)
        kept, left = site.route(Query(), first), site.route(Query(paths=False), first)
        assert site.route(Query(), second).ok
    assert len(sent) == 1
    assert kept.path["distance_m"][-1] == pytest.approx(kept.length_m)
    with pytest.raises(InputError, match="paths=True"):
        _ = left.path


def test_the_command_fetches_paths_only_to_write_them(navsim, server, sent, tmp_path):
    command = "route", NETWORK, "--trips", TRIPS, "--server", server.address
    navsim(*command)
    assert not sent
    navsim(*command, "--out", tmp_path / "routes.csv")
    assert len(sent) == len(read_trips(TRIPS))
