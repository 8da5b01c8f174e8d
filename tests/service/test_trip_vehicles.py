"""Rows of a trips table that give their own vehicle, payload and charge."""

from pathlib import Path

import pytest
from lxml import etree

from tests.service.conftest import EAST, NORTH

TOWN = Path(__file__).parents[2] / "examples/town/town.net.xml"
START, GOAL = f"{EAST + 20},{NORTH + 80}", f"{EAST + 180},{NORTH + 80}"
ROWS = {
    "truck,1500,": ["--vehicle", "truck", "--payload", 1500],
    ",,": ["--vehicle", "ev-van", "--payload", 100],
    "van.yaml,600,40%": ["--vehicle", "ev-van", "--payload", 600, "--charge", 0.4],
    "Truck,0,": ["--vehicle", "truck", "--payload", 0],
}


def table(folder, rows, trip=f"{START},{GOAL}"):
    (folder / "van.yaml").write_text("extends: ev-van\n")
    lines = ["from_x,from_y,to_x,to_y,vehicle,payload_kg,charge", *(f"{trip},{r}" for r in rows)]
    (folder / "trips.csv").write_text("\n".join(lines))
    return folder / "trips.csv"


def test_each_row_is_planned_as_with_its_options(navsim, site, server, tmp_path):
    command = ["route", site / "hill.tif", "--grid-path", "--json"]
    batch = [*command, "--trips", table(tmp_path, ROWS), *ROWS[",,"]]
    routes = navsim(*batch)["routes"]
    assert navsim(*batch, "--server", server.address)["routes"] == routes
    for found, options in zip(routes, ROWS.values(), strict=True):
        (alone,) = navsim(*command, "--from", START, "--to", GOAL, *options)["routes"]
        assert found == alone | {"vehicle": found["vehicle"], "payload_kg": options[3]}
    assert [found["vehicle"] for found in routes[:2]] == ["truck", "ev-van"]


@pytest.mark.parametrize(
    ("row", "message"),
    [("trukc,,", "did you mean 'truck'"), ("ev-van,9000,", "payload"), (",,80", "charge_percent")],
)
def test_a_bad_row_is_named(navsim, site, tmp_path, row, message):
    result = navsim("route", site / "hill.tif", "--trips", table(tmp_path, [",,", row]), status=2)
    assert "trips.csv, line 3: " in result.output
    assert message in result.output


def test_routes_for_sumo_have_a_type_for_each(navsim, tmp_path):
    trips, out = table(tmp_path, ROWS, "20,-1.6,400,-1.6"), tmp_path / "out.rou.xml"
    navsim("route", TOWN, "--trips", trips, *ROWS[",,"], "--out", out)
    root = etree.parse(out)
    masses = {each.get("id"): float(each.get("mass")) for each in root.iter("vType")}
    truck, van, loaded_van, empty_truck = (
        masses[each.get("type")] for each in root.iter("vehicle")
    )
    assert (truck - empty_truck, loaded_van - van) == (1500, 500)
