"""Rows of a trips table that give their own vehicle, payload and charge."""

from pathlib import Path

import pytest
from lxml import etree

from navcore.errors import InputError, NavsimWarning
from navsim import Query, open_map, read_trips, run_study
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


def test_python_plans_each_row_as_the_command_does(navsim, client, tmp_path):
    path = table(tmp_path, ROWS, "20,-1.6,400,-1.6")
    expected = navsim("route", TOWN, "--trips", path, *ROWS[",,"], "--json")["routes"]
    expected_kj = [route["energy_kj"] for route in expected]
    trips, query, town = read_trips(path), Query("ev-van", payload_kg=100), open_map(TOWN)
    for map_ in (town, client.open_map(TOWN)):
        assert [route.energy_kj for route in map_.routes(query, trips)] == expected_kj
        assert map_.route(query, trips[0]).energy_kj == expected_kj[0]
    assert len(set(expected_kj)) == len(ROWS)
    with pytest.warns(NavsimWarning, match="a router plans for one vehicle"):
        town.router(query).routes(trips)
    with pytest.raises(InputError, match=r"trip 2: .*payload"):
        town.routes(query, read_trips(table(tmp_path, [",,", ",9000,"])))


def test_a_study_plans_each_row_with_its_own_vehicle(navsim, client, tmp_path):
    path, study = table(tmp_path, ROWS, "20,-1.6,400,-1.6"), tmp_path / "study.yaml"
    expected = navsim("route", TOWN, "--trips", path, *ROWS[",,"], "--json")["routes"]
    base = f"map: {TOWN}, trips: trips.csv, vehicle: ev-van, route: {{payload_kg: 100}}"
    study.write_text(f"base: {{{base}}}\ngrid: {{vehicle.accessories_w: [0, 20000]}}")
    idle, busy = client.run_study(study).case_rows
    assert busy["energy_kj"] - idle["energy_kj"] > 20 * idle["time_s"]
    study.write_text(f"base: {{{base}}}")
    [case] = run_study(study, tmp_path / "plain", jobs=1).case_rows
    assert case["energy_kj"] == pytest.approx(sum(route["energy_kj"] for route in expected))
    assert case["fuel_l"] == pytest.approx(sum(route.get("fuel_l", 0) for route in expected))
    table(tmp_path, ["truck,,"], "20,-1.6,400,-1.6")
    assert "every row has its own vehicle" in navsim("study", study, "--dry").stderr


def test_rows_charge_on_the_way_as_their_own_vehicles(navsim, tmp_path):
    (tmp_path / "chargers.csv").write_text("x,y,power_kw\n30,-1.6,50\n")
    path = table(tmp_path, ["ev-van,900,0.1005", "ev-hatch,,0.5"], "20,-1.6,400,-1.6")
    options = "--reserve", 0.1, "--chargers", tmp_path / "chargers.csv", "--json"
    van, car = navsim("route", TOWN, "--trips", path, *options)["routes"]
    assert [(stop["kind"], stop["load_kg"]) for stop in van["stops"]][1] == ("charge", 900)
    assert (van["vehicle"], car["vehicle"], len(car["stops"])) == ("ev-van", "ev-hatch", 2)
