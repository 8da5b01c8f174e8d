"""Native runs against SUMO's results."""

import csv
import statistics
import subprocess

import numpy as np
import pytest
from lxml import etree

from navsim import open_episode
from roadnet.classes import CLASS_NAMES
from tests.navsim.traffic.town import TOWN, open_town, write_scenario

pytestmark = pytest.mark.filterwarnings("ignore::navcore.errors.NavsimWarning")

LIMITS = {"arrived": 0.05, "mean_route_length_m": 0.05, "mean_duration_s": 0.15}


def references(shared_data):
    """By scenario, the means over SUMO's seeds."""
    runs = {}
    with (shared_data / "sumo" / "reference.csv").open() as file:
        for row in csv.DictReader(file):
            runs.setdefault(row["scenario"], []).append(row)
    keys = [*LIMITS, "teleports", "inserted"]
    return {
        name: {key: statistics.fmean(float(row[key]) for row in rows) for key in keys}
        for name, rows in runs.items()
    }


def agrees(stats, reference):
    assert (stats["collisions"], stats["red_light_violations"]) == (0, 0)
    is_near = all(abs(stats[key] / reference[key] - 1) <= limit for key, limit in LIMITS.items())
    return is_near and stats["teleports"] <= reference["teleports"] + 0.005 * stats["inserted"]


def test_a_real_scenario(shared_data):
    stats = open_episode(shared_data / "sumo" / "ingolstadt7" / "run.sumocfg").run()
    assert agrees(stats, references(shared_data)["ingolstadt7"])


@pytest.mark.validate
def test_all_real_scenarios(shared_data):
    agreed = 0
    for name, reference in references(shared_data).items():
        stats = open_episode(shared_data / "sumo" / name / "run.sumocfg").run()
        agreed += (is_near := agrees(stats, reference))
        cells = [f"{stats[key]:,.0f} ({stats[key] / reference[key] - 1:+.1%})" for key in LIMITS]
        cells += [f"{stats['teleports']} ({reference['teleports']:.1f})", stats["emergency_stops"]]
        print("", name, *cells, "yes" if is_near else "no", "", sep=" | ")
    assert agreed >= 9


def test_the_example_town(sumo_home, tmp_path):
    command = [sumo_home / "bin" / "sumo", "-c", TOWN / "town.sumocfg", "-X", "never"]
    subprocess.run([*command, "--tripinfo-output", "trips.xml"], cwd=tmp_path, check=True)
    infos = etree.parse(tmp_path / "trips.xml").findall("tripinfo")
    stats = open_episode(TOWN / "town.sumocfg").run()
    for key, name in (("mean_duration_s", "duration"), ("mean_route_length_m", "routeLength")):
        expected = statistics.fmean(float(info.get(name)) for info in infos)
        assert stats[key] == pytest.approx(expected, rel=LIMITS[key])


def test_each_class_has_sumos_defaults(sumo_home, tmp_path):
    import traci.constants as tc

    from sumo_import.cosim import wire

    names = [
        n
        for n in (*CLASS_NAMES, "ignoring")
        if n not in ("container", "cable_car", "aircraft", "drone")
    ]
    types = "".join(f'<vType id="{name}" vClass="{name}"/>' for name in names)
    trips = "".join(
        f'<trip id="{n}" type="{n}" depart="9" from="farm-mill" to="farm-mill"/>' for n in names
    )
    variables = {
        "length_m": tc.VAR_LENGTH, "width_m": tc.VAR_WIDTH, "min_gap_m": tc.VAR_MINGAP,
        "accel_mps2": tc.VAR_ACCEL, "decel_mps2": tc.VAR_DECEL, "max_speed_mps": tc.VAR_MAXSPEED,
        "emergency_mps2": tc.VAR_EMERGENCY_DECEL, "dawdle": tc.VAR_IMPERFECTION,
    }  # fmt: skip
    journeys = open_town(tmp_path, trips, additional=types).demand.journeys
    with open_episode(write_scenario(tmp_path, "", additional=types), loader="cosim") as cosim:
        cosim.reset()
        for journey in journeys:
            (kind,) = journey.types.items
            asked = [*variables.values(), tc.VAR_SPEED_DEVIATION]
            questions = [wire.get(tc.CMD_GET_VEHICLETYPE_VARIABLE, v, kind.name) for v in asked]
            own = [*(getattr(kind, name) for name in variables), kind.speed_factor.deviation]
            assert own == pytest.approx(cosim.session.values(questions), abs=0.01), kind.name


@pytest.mark.validate
def test_loaded_trucks_in_monaco(shared_data, tmp_path):
    """Ten trucks drive from low roads to high ones, in the scenario's traffic."""
    config = shared_data / "sumo" / "monaco_most_z" / "run.sumocfg"
    graph = open_episode(config).graph
    lanes = np.flatnonzero(graph.usable_lanes() & (graph.lanes["length_m"] > 150))
    poses = graph.poses(lanes, 75.0)
    poses = poses[np.argsort(poses[:, 2])]
    rows = [
        f"{a[0]},{a[1]},{b[0]},{b[1]}" for a, b in zip(poses[:30:3], poses[-30::3], strict=True)
    ]
    (tmp_path / "trips.csv").write_text("\n".join(["from_x,from_y,to_x,to_y", *rows]))
    group = "vehicle: truck, payload_kg: 4400, trips: trips.csv, interval_s: 60"
    (tmp_path / "fleet.yaml").write_text(f"fleet: [{{{group}, route: {{objective: distance}}}}]")
    results = []
    for flat in (False, True):
        episode = open_episode(config, values={"fleet": str(tmp_path / "fleet.yaml"), "flat": flat})
        stats, table = episode.run(), episode.vehicle_stats()
        ours = np.array(table["plant"]) == "kinematic"
        speed_mps = table["distance_m"][ours].sum() / table["duration_s"][ours].sum()
        results.append((speed_mps, stats["fleet_energy_kj"], table["climb_kj"][ours].sum()))
        print(
            f"\nflat={flat}: {speed_mps:.2f} m/s, {results[-1][1] / 1e3:.0f} MJ of fuel, "
            f"{results[-1][2] / 1e3:.0f} MJ of height"
        )
        assert stats["fleet_arrived"] == 10
        assert stats["red_light_violations"] == stats["collisions"] == 0
    (hill_mps, hill_kj, climb_kj), (flat_mps, flat_kj, _) = results
    assert hill_mps < flat_mps
    assert climb_kj < hill_kj - flat_kj < 4 * climb_kj
