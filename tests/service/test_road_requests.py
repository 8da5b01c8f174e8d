"""Matrices, alternatives and geometry on roads, from the command and from a server."""

import csv
import json

import numpy as np
import pytest

from navsim.maps.map import Query
from navsim.maps.opening import open_map
from planners import Trip
from planners.road.path import routes as routes_module
from tests.roadnet.towns import lonlat, nodes_of, osm_text

PICTURE = """
        C         D

    S A             B T
"""
PLACES = {letter: lonlat(xy_m) for letter, xy_m in nodes_of(PICTURE).items()}
ENDS = ("--from={},{}".format(*PLACES["S"]), "--to={},{}".format(*PLACES["T"]))


@pytest.fixture
def roads(tmp_path):
    path = tmp_path / "roads.osm"
    path.write_text(osm_text(PICTURE, {"SABT": {}, "ACDB": {}}))
    return path


def test_a_matrix_with_metrics_and_payloads(navsim, server, roads, tmp_path):
    points, out = tmp_path / "points.csv", tmp_path / "matrix.csv"
    rows = [f"{letter},{lon},{lat}" for letter, (lon, lat) in PLACES.items() if letter in "SCT"]
    points.write_text("\n".join(["name,x,y", *rows, "far,11,46"]))
    command = "matrix", roads, "--points", points, "--vehicle=ev-van", "--objective=time"
    command += "--metrics=time,energy,distance", "--payloads=0,800"
    found = navsim(*command, "--json", "--out", out)
    assert found == navsim(*command, "--json", "--server", server.address)
    assert found["names"] == ["C", "S", "T", "far"]
    [route] = navsim("route", roads, *ENDS, "--vehicle=ev-van", "--objective=time", "--json")[
        "routes"
    ]
    for name in ("time_s", "energy_kj", "length_m"):
        assert found[name][1][2:] == [pytest.approx(route[name], rel=0.02), None]
    empty, laden = (load["energy_kj"][1][2] for load in found["payloads"])
    assert empty == found["energy_kj"][1][2] < laden
    pair = list(csv.DictReader(out.read_text().splitlines()))[6]
    assert (pair["origin"], pair["destination"]) == ("S", "T")
    assert float(pair["energy_kj_at_800_kg"]) == laden
    assert "kJ at 800 kg" in navsim(*command).stdout


def test_alternatives_are_printed_and_written(navsim, server, roads, tmp_path):
    command, out = (
        ("route", roads, *ENDS, "--vehicle=sedan", "--alternatives=2", "--objective=distance"),
        tmp_path / "r.json",
    )
    found = navsim(*command, "--json")
    assert found == navsim(*command, "--json", "--server", server.address, "--out", out)
    [other] = found["routes"][0]["alternatives"]
    fields = [feature["properties"] for feature in json.loads(out.read_text())["features"]]
    assert [each["line"] for each in fields] == ["planned", "alternative 1"]
    assert fields[1]["length_m"] == pytest.approx(other["length_m"])
    assert "alternative 1: 1.9" in navsim(*command).stdout


def test_a_server_sends_geometry_without_building_paths(client, roads, monkeypatch):
    trips = [Trip(PLACES["S"], PLACES["T"], (PLACES["C"],)), Trip(PLACES["T"], PLACES["S"])]
    local, served = open_map(roads).routes(Query("sedan"), trips), client.open_map(roads)
    fetched = served.routes(Query("sedan"), trips)
    with monkeypatch.context() as patch:
        patch.setattr(routes_module, "path_waypoints", None)
        sent = served.routes(Query("sedan", paths=False, geometry=True), trips)
        for ours, theirs in zip(sent, local, strict=True):
            assert np.array_equal(ours.geometry, theirs.geometry)
            assert ours.legs == theirs.legs
    assert np.array_equal(fetched[1].geometry, local[1].geometry)
    vertex = local[0].path[0]
    assert local[0].geometry[0, :2] == pytest.approx(
        local[0].frame.to_map(vertex["x_m"], vertex["y_m"])
    )
