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

LIMITS = {"arrived": 0.03, "mean_route_length_m": 0.03, "mean_duration_s": 0.1}
"""What the README claims."""
SEEDS = (1, 2, 3)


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


def mean_results(shared_data, name, seeds):
    runs = [open_episode(shared_data / "sumo" / name / "run.sumocfg", seed=s).run() for s in seeds]
    assert not any(run["collisions"] or run["red_light_violations"] for run in runs)
    return {key: statistics.fmean(run[key] for run in runs) for key in (*LIMITS, "teleports")}


def assert_agrees(results, reference):
    for key, limit in LIMITS.items():
        assert results[key] == pytest.approx(reference[key], rel=limit), key
    assert results["teleports"] <= reference["teleports"] + 0.005 * reference["inserted"]


def test_a_real_scenario(shared_data):
    results = mean_results(shared_data, "ingolstadt7", SEEDS[:1])
    assert_agrees(results, references(shared_data)["ingolstadt7"])


@pytest.mark.validate
def test_all_real_scenarios(shared_data):
    expected = references(shared_data)
    found = {name: mean_results(shared_data, name, SEEDS) for name in expected}
    for name, results in found.items():
        reference = expected[name]
        cells = [
            f"{results[key]:,.0f} ({results[key] / reference[key] - 1:+.1%})" for key in LIMITS
        ]
        cells.append(f"{results['teleports']:.1f} ({reference['teleports']:.1f})")
        print("", name, *cells, "", sep=" | ")
    assert len(found) == 11
    for name, results in found.items():
        assert_agrees(results, expected[name])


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

    from sumo_import.cosim.connection import wire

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
