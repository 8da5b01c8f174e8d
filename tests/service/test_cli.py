import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
import rasterio

EXAMPLES = Path(__file__).parents[2] / "examples"
ACROSS = ("--from", "500020,4000080", "--to", "500180,4000080")
ROUTE_KEYS = "status cost length_m climb_m descent_m max_grade time_s energy_kj energy_kj_per_km"
RUN_KEYS = (
    "ticks vehicle_ticks end_time_s collisions distance_km energy_kj hash "
    "vehicles arrived rollovers infeasible_ticks planned_energy_kj"
)


def test_a_command_imports_no_other_and_a_slip_is_held_against_all():
    def output(*arguments):
        command = [sys.executable, "-v", "-m", "service", *arguments]
        return subprocess.run(command, capture_output=True, text=True).stderr

    imported = output("tyre", "--help")
    assert "import 'service.cli.commands.vehicles.tyre'" in imported
    assert "import 'service.cli.commands.maps.route'" not in imported
    assert "'route'" in output("rout").partition("No such command")[2].splitlines()[0]


def test_help_loads_neither_numba_nor_gdal():
    command = [sys.executable, "-X", "importtime", "-m", "service", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numba", "rasterio", "grpc", "matplotlib"}


def test_terrain(navsim, site, tmp_path):
    out = tmp_path / "planes.tif"
    found = navsim("terrain", site / "hill.tif", "--z-unit", "ft", "--out", out, "--json")
    assert found["height_max_m"] == pytest.approx(6 * 0.3048, abs=0.01)
    with rasterio.open(out) as planes:
        assert planes.read(3).mean() == pytest.approx(found["infeasible_fraction"])


def test_route_writes_every_format_and_drives(navsim, site, tmp_path):
    files = [tmp_path / f"route.{suffix}" for suffix in ("geojson", "gpx", "csv", "png")]
    outputs = [f"--out={file}" for file in files]
    [route] = navsim("route", site / "hill.tif", *ACROSS, "--drive=kinematic", *outputs, "--json")[
        "routes"
    ]
    assert set(ROUTE_KEYS.split()) <= set(route)
    assert route["driven"]["arrived"]
    assert all(file.stat().st_size > 500 for file in files)
    longitude = json.loads(files[0].read_text())["features"][0]["geometry"]["coordinates"][0][0]
    assert longitude == pytest.approx(-117, abs=0.001)


def test_the_server_gives_the_same_output(navsim, server, site, tmp_path):
    (tmp_path / "points.csv").write_text("name;x;y\ndepot;500020;4000080\nmine;500180;4000080\n")
    hill = site / "hill.tif"
    for command in (
        ("terrain", hill),
        ("route", hill, "--trips", site / "trips.csv", "--vehicle", "ev-van", "--compare"),
        ("matrix", hill, "--origins", tmp_path / "points.csv", "--objective", "time"),
        ("reach", hill, *ACROSS[:2], "--budget", 300),
        ("run", site / "episode.yaml", "--duration", 5),
    ):
        assert navsim(*command, "--json") == navsim(*command, "--json", "--server", server.address)
        assert navsim(*command).stdout.count("\n") > 2


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (("--from", "500020,4000080", "--to", "500170,4000170"), 3, "goal"),
        (("--from", "4000080,500020", "--to", "500180,4000080"), 2, "look swapped"),
        (("--from", "1,5,2,5", "--to", "1,2"), 2, "--from: '1,5,2,5' is not a point"),
        (("--from", "500020,4000080"), 2, "--to"),
        ((*ACROSS, "--speed", "-1"), 2, "--speed"),
        ((*ACROSS, "--objective", "fast"), 2, "'energy', 'time'"),
        ((*ACROSS, "--vehicle", "hmwv"), 2, "did you mean 'hmmwv'"),
        ((*ACROSS, "--drive", "ful"), 2, "full"),
        ((*ACROSS, "--threads", "0"), 2, "threads"),
        ((*ACROSS, "--out", "route.shp"), 2, ".geojson"),
    ],
)
def test_one_message_and_no_output_file(navsim, site, tmp_path, flags, status, message):
    result = navsim("route", site / "hill.tif", *flags, "--out", tmp_path / "r.csv", status=status)
    assert result.stderr.count("error:") == 1
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_bad_trip_in_a_table_costs_only_its_own_row(navsim, site, tmp_path):
    rows = ["500020,4000080,500170,4000170", "0,0,1,1", "500020,4000080,500060,4000080"]
    trips = tmp_path / "trips.csv"
    trips.write_text("\n".join(["from_x,from_y,to_x,to_y", *rows]))
    routes = navsim("route", site / "hill.tif", "--trips", trips, "--json")["routes"]
    assert [route["status"] for route in routes] == ["unreachable", "invalid", "ok"]
    refusal = navsim("route", site / "hill.tif", "--trips", trips, "--out", trips, status=2)
    assert "is also an input" in refusal.stderr


def test_run_writes_its_files_and_replays(navsim, site, tmp_path):
    recording, trajectory, stats = (tmp_path / n for n in ("r.navrec", "t.csv", "s.geojson"))
    files = ("--record", recording, "--trajectory", trajectory, "--stats", stats)
    found = navsim("run", site / "episode.yaml", "--dt", 0.1, "--duration", 3, *files, "--json")
    assert set(RUN_KEYS.split()) <= set(found)
    assert (found["ticks"], found["vehicle_ticks"], found["end_time_s"]) == (30, 90, 3)
    rows = list(csv.DictReader(trajectory.read_text().splitlines()))
    assert list(rows[0]) == ["t", "entity", "x", "y", "z", "heading", "speed"]
    assert (len(rows), rows[0]["t"], rows[-1]["t"], float(rows[0]["x"])) == (93, "0", "3", 500_020)
    assert len(json.loads(stats.read_text())["features"]) == 3
    assert navsim("replay", recording, "--json")["matches"]
    navsim("run", site / "episode.yaml", "--junit", tmp_path / "j.xml", status=2)


def test_tyre_matches_its_table(navsim, shared_data):
    tyre = shared_data / "vehicles/tyres/mf_185_80R14.tir"
    table = tyre.with_suffix(".forces.csv")
    points = navsim("tyre", tyre, "--points", table, "--json")["points"]
    expected = [float(row["Fy_N"]) for row in csv.DictReader(table.read_text().splitlines())]
    assert [point["Fy_N"] for point in points] == pytest.approx(expected, abs=10)


def test_a_distribution_gives_a_row_for_each_run_and_one_junit_file(navsim, server, tmp_path):
    command = ("run", EXAMPLES / "scenarios/braking_runs.xosc", "--duration", 1, "--json")
    found = navsim(*command, "--junit", tmp_path / "j.xml", "--trajectory", tmp_path / "t.csv")
    assert len({json.dumps(run["parameters"]) for run in found["runs"]}) == 4
    assert (tmp_path / "j.xml").read_text().count("<testsuite ") == 4
    assert len(list(tmp_path.glob("t-?.csv"))) == 4
    assert navsim(*command, "--server", server.address) == found


def test_roads_and_traffic_are_served_as_they_are_run_here(navsim, server, tmp_path):
    network, ends = EXAMPLES / "town/town.net.xml", ("--from", "20,0", "--to", "300,150")
    outputs = [tmp_path / name for name in ("r.rou.xml", "n.net.xml", "tripinfo.xml")]
    for command in (
        ("route", network, *ends, "--vehicle", "ev-van", "--out", outputs[0], "--out", outputs[1]),
        ("reach", network, *ends[:2], "--objective", "time", "--budget", 30),
        ("run", EXAMPLES / "town/town.sumocfg", "--duration", 120, "--tripinfo", outputs[2]),
    ):
        assert navsim(*command, "--json", "--server", server.address) == navsim(*command, "--json")
    assert (
        navsim("roads", outputs[1], "--json")["edges"]
        == navsim("roads", network, "--json")["edges"]
    )
    assert "<route edges=" in outputs[0].read_text()
    assert "<tripinfo " in outputs[2].read_text()


def test_knobs_are_listed_by_word(navsim):
    assert "fleet.N.payload_kg" in navsim("knobs", "payload").stdout
    navsim("knobs", "no such word", status=2)


@pytest.mark.parametrize(
    ("flag", "value"), [("--direction", "up"), ("--radius", "0"), ("--wind", "3,east")]
)
def test_a_bad_value_names_its_flag_once(navsim, flag, value):
    error = navsim("manoeuvre", "steady-circle", flag, value, status=2).stderr
    assert error.startswith(f"error: {flag}: ")
    assert error.split(": ")[2].startswith(("should be", "give two numbers"))
