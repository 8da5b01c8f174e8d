"""`--verify` and `--check` from the command, here and on a server."""

import json

import pytest

from service.grpc.server.warming import SAMPLES

ENDS = "--from", "500020,4000170", "--to", "500120,4000170"
INTO_THE_PEN = "--from", "500120,4000170", "--to", "500170,4000170", "--limits", "none"


@pytest.fixture(params=["local", "server"])
def where(request):
    return ("--server", request.getfixturevalue("server").address) * (request.param == "server")


def test_verify(navsim, site, where):
    command = "route", site / "hill.tif", *where
    assert "verified" not in navsim(*command, *ENDS, "--json")["routes"][0]
    assert navsim(*command, *ENDS, "--verify", "--json")["routes"][0]["verified"] is True
    refusal = navsim(*command, *INTO_THE_PEN, "--verify", status=3)
    assert "arrives on the full plant" in refusal.output


def test_check(navsim, site, where, tmp_path):
    def drawn(to_x):
        points = [[500_020, 4_000_170], [to_x, 4_000_170]]
        (path := tmp_path / "l.json").write_text(
            json.dumps({"type": "LineString", "coordinates": points})
        )
        return "route", site / "hill.tif", *where, "--check", path

    [free] = navsim(*drawn(500_120), "--verify", "--json")["routes"]
    assert (free["status"], free["verified"], free["length_m"]) == ("ok", True, pytest.approx(100))
    stretches = tmp_path / "s.geojson"
    outputs = "--stretches", stretches, "--out", tmp_path / "l.gpx", "--out", tmp_path / "l.png"
    [line] = json.loads(navsim(*drawn(500_170), *outputs, "--json", status=1).stdout)["routes"]
    [wall] = line["problems"]
    assert (wall["cause"], wall["value"], wall["limit"]) == (
        "step",
        pytest.approx(5, abs=0.1),
        0.46,
    )
    assert line["energy_kj"] > free["energy_kj"]
    fields = [each["properties"] for each in json.loads(stretches.read_text())["features"]]
    assert {each["problem"] for each in fields} == {"", wall["reason"]}
    assert wall["reason"] in navsim(*drawn(500_170), status=1).stdout
    assert "leaves the map" in navsim(*drawn(500_900), status=2).output
    assert "--check gives" in navsim(*drawn(500_120), *ENDS, status=2).output


def test_a_line_is_not_checked_on_roads(navsim, where):
    roads = SAMPLES / "road.net.xml"
    assert "navsim match" in navsim("route", roads, *where, "--check", "l.gpx", status=2).output
