"""An exported vehicle is the same vehicle in SUMO."""

import numpy as np
import pytest
from lxml import etree

from navsim import Query, Trip, open_episode, open_map
from planners import RoadRouter
from plant.vehicle import load_vehicle
from sumo_import import write_network, write_sumo_routes
from sumo_import.network.vehicle_types import emission_class, vehicle_type
from tests.navsim.traffic.town import TOWN
from tests.planners.road.trips import random_trips
from tests.roadnet.towns import run_sumo_tool

FUEL_J_PER_MG = 43.0


def exported(folder, map_, query, trips):
    routes, vehicle = map_.routes(query, trips), map_.router(query).vehicle
    write_network(map_.network(), folder / "out.net.xml")
    speed_mps = query.options.speed_mps
    write_sumo_routes(routes, folder / "out.rou.xml", map_.network(), vehicle, speed_mps)
    return [route for route in routes if route.ok]


def driven_by_sumo(sumo_home, folder, *options):
    """The energy of all in kJ, and every step's speed and fuel."""
    said = run_sumo_tool(
        sumo_home, "sumo", "-n", folder / "out.net.xml", "-r", folder / "out.rou.xml",
        "--xml-validation.net", "never", "--no-step-log", "--tls.all-off",
        "--emission-output", folder / "steps.xml", "--emission-output.precision", "4", *options,
    )  # fmt: skip
    assert "aram" not in said
    steps = etree.parse(folder / "steps.xml").iter("vehicle")
    keys = "speed", "electricity", "fuel"
    speeds_mps, wh, mg = np.array([[float(step.get(key)) for key in keys] for step in steps]).T
    return 3.6 * wh.sum() + FUEL_J_PER_MG * mg.sum() / 1000, speeds_mps, mg


def along_plans(sumo_home, folder, routes):
    """In kJ: what SUMO's model of the exported type takes for the planned speeds and grades."""
    rows = []
    for path in (route.path for route in routes):
        times_s = np.arange(-1, path["time_s"][-1] + 1)
        runs_m, rises_m = (
            np.diff(np.interp(times_s, path["time_s"], path[name]))
            for name in ("distance_m", "z_m")
        )
        speeds_mps = np.hypot(runs_m, rises_m)
        slopes_deg = np.degrees(np.arctan2(rises_m, runs_m))
        rows += zip(speeds_mps, np.diff(speeds_mps, prepend=0), slopes_deg, strict=True)
    np.savetxt(folder / "cycle.csv", [(n, *row) for n, row in enumerate(rows)], "%.5f", ";")
    kind = etree.parse(folder / "out.rou.xml").find("vType")
    (folder / "type.xml").write_bytes(b"<routes>" + etree.tostring(kind) + b"</routes>")
    run_sumo_tool(
        sumo_home, "emissionsDrivingCycle", "-t", folder / "cycle.csv", "--have-slope",
        "--additional-files", folder / "type.xml", "--vtype", kind.get("id"),
        "-o", folder / "used.csv",
    )  # fmt: skip
    *_, mg, wh = np.loadtxt(folder / "used.csv", delimiter=";").sum(axis=0)
    return 3.6 * wh + FUEL_J_PER_MG * mg / 1000


@pytest.mark.parametrize(
    ("name", "options", "share"),
    [
        ("ev-van", {}, 0.08),
        ("ev-van", {"payload_kg": 1200, "grip": 0.5}, 0.08),
        ("ev-hatch", {"speed_mps": 8}, 0.08),
        ("sedan", {}, 0.3),
        ("truck", {"payload_kg": 2000}, 0.3),
    ],
)
def test_sumo_spends_what_was_planned(sumo_home, tmp_path, name, options, share):
    """SUMO's engines are the averages of their classes, and its drivers do not slow for bends."""
    town, query = open_map(TOWN / "town.net.xml"), Query(name, charge=0.6, **options)
    routes = exported(tmp_path, town, query, random_trips(RoadRouter(town.network(), name), 8, 1))
    planned_kj = sum(route.energy_kj for route in routes)
    driven_kj, speeds_mps, fuel_mg = driven_by_sumo(sumo_home, tmp_path)
    assert along_plans(sumo_home, tmp_path, routes) == pytest.approx(planned_kj, rel=share)
    assert driven_kj == pytest.approx(planned_kj, rel=0.4)
    assert speeds_mps.max() <= options.get("speed_mps", 14)
    assert fuel_mg.any() != load_vehicle(name).is_electric


def test_the_drag_in_bends_is_the_slip_angle_of_the_vehicles_tyres():
    tyres = {"tyres.cornering_stiffness": 12, "tyres.rear_stiffness_ratio": 1}
    kind = vehicle_type("van", load_vehicle("ev-van").with_values(tyres))
    drag = kind.find("param[@key='radialDragCoefficient']").get("value")
    assert float(drag) == pytest.approx(0.15 / 12)


def test_the_battery_is_the_vehicles_in_sumo_and_in_our_traffic(sumo_home, tmp_path):
    town, query = open_map(TOWN / "town.net.xml"), Query("ev-van", charge=0.4, battery_health=0.8)
    exported(tmp_path, town, query, [Trip((20, -1.6), (620, -1.6))])
    used_kj, *_ = driven_by_sumo(sumo_home, tmp_path, "--battery-output", tmp_path / "battery.xml")
    last = list(etree.parse(tmp_path / "battery.xml").iter("vehicle"))[-1]
    full_wh = 0.8 * 1000 * load_vehicle("ev-van").battery.capacity_kwh
    assert float(last.get("maximumBatteryCapacity")) == pytest.approx(full_wh)
    left_wh = float(last.get("actualBatteryCapacity"))
    assert 0.4 * full_wh - left_wh == pytest.approx(used_kj / 3.6, rel=0.01)
    files = '<net-file value="out.net.xml"/><route-files value="out.rou.xml"/>'
    (tmp_path / "run.sumocfg").write_text(f"<configuration>{files}</configuration>")
    for loader in ("sumocfg", "cosim"):
        with open_episode(tmp_path / "run.sumocfg", loader=loader) as episode:
            stats = episode.run()
        assert stats["ledger"]["stored_kj"] == pytest.approx(3.6 * left_wh, abs=0.3 * used_kj)
        assert "fuel_l" not in stats


def test_sumo_knows_every_emission_class(sumo_home, tmp_path):
    kinds = {}
    for road_class in (
        "passenger",
        "delivery",
        "truck",
        "trailer",
        "bus",
        "coach",
        "moped",
        "motorcycle",
    ):
        for fuel in ("petrol", "diesel"):
            for tonnes in (1, 1.5, 3, 7, 10, 13, 16, 19, 25, 27, 30, 33, 38, 45, 55, 80):
                changes = {"curb_mass_kg": 1000 * tonnes, "gross_mass_kg": None, "fuel": fuel}
                vehicle = load_vehicle("truck").model_copy(
                    update={**changes, "road_class": road_class}
                )
                kinds[emission_class(vehicle)] = vehicle
    root = etree.Element("routes")
    root.extend(vehicle_type(str(n), vehicle) for n, vehicle in enumerate(kinds.values()))
    (tmp_path / "types.xml").write_bytes(etree.tostring(root))
    run_sumo_tool(sumo_home, "sumo", "-n", TOWN / "town.net.xml", "-r", tmp_path / "types.xml")
    assert len(kinds) == 30
    schema = etree.XMLSchema(file=str(sumo_home / "data/xsd/routes_file.xsd"))
    schema.assertValid(root)


@pytest.mark.validate
@pytest.mark.filterwarnings("ignore::navcore.errors.NavsimWarning")
@pytest.mark.parametrize(
    ("name", "share"), [("ev-van", 0.08), ("ev-hatch", 0.08), ("sedan", 0.3), ("truck", 0.3)]
)
def test_exported_trips_in_monaco(sumo_home, shared_data, tmp_path, name, share):
    [net] = (shared_data / "sumo" / "monaco_most_z").glob("*.net.xml*")
    map_ = open_map(net)
    trips = random_trips(RoadRouter(map_.network(), name), 40, 1)
    routes = exported(tmp_path, map_, Query(name), trips)
    planned_kj, along_kj = (
        sum(r.energy_kj for r in routes),
        along_plans(sumo_home, tmp_path, routes),
    )
    print(f"\n{name}: of the planned energy SUMO takes {along_kj / planned_kj:.3f}", end=" ")
    print(f"at the planned speeds, and {driven_by_sumo(sumo_home, tmp_path)[0] / planned_kj:.3f}")
    # A driving cycle has no bends, so its like is a plan whose tyres lose next to nothing in them.
    stiff = load_vehicle(name).with_values({"tyres.cornering_stiffness": 80})
    bendless_kj = sum(route.energy_kj for route in map_.routes(Query(stiff), trips))
    print(f"bends take {1 - bendless_kj / planned_kj:.1%} of the plan")
    assert along_kj == pytest.approx(bendless_kj, rel=share)
