"""Logs whose true way is known: drawn by formula on a small map, and sampled from our routes."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from benchmarks.matching_cases import agreement, logged, random_routes
from navcore import InputError
from navcore.errors import collect_warnings
from navsim import Fixes, drive_trace, match_log, open_map, read_trace
from service.cli import app
from service.grpc.client.connection import Client
from service.grpc.server.app import Server
from service.grpc.server.options import ServerOptions
from terrain.heights import Terrain
from terrain.raster.writer import write_terrain

LON, LAT = 10.0, 0.5
M_PER_DEGREE = np.array([111_315.3, 110_575.1])
GRADE = 0.05
ROADS = {
    "main": [(0, 0), (1000, 0), (2000, 0), (4000, 0)],
    "side": [(1000, 0), (1000, 1000)],
    "hairpins": [(x, 1000 + 30 * (n // 2)) for n, x in enumerate([1000, 1300, 1300, 1000] * 3)],
    "beside": [(2000, 0), (2000, 60), (3000, 60)],
    "island": [(0, -300), (2000, -300)],
}


def degrees(xy_m):
    return np.array([LON, LAT]) + np.asarray(xy_m, float) / M_PER_DEGREE


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The ground rises to the north."""
    folder, ids = tmp_path_factory.mktemp("matching"), {}
    ways = [
        f'<way id="{number}">'
        + "".join(f'<nd ref="{ids.setdefault(point, len(ids) + 1)}"/>' for point in points)
        + '<tag k="highway" v="secondary"/></way>'
        for number, points in enumerate(ROADS.values(), 1)
    ]
    nodes = [
        '<node id="{}" lon="{:.8f}" lat="{:.8f}"/>'.format(id, *degrees(point))
        for point, id in ids.items()
    ]
    (folder / "roads.osm").write_text(f'<osm version="0.6">{"".join(nodes + ways)}</osm>')
    north_m = (np.arange(120)[::-1, None] + 0.5) * 2e-4 * M_PER_DEGREE[1] + np.zeros(240)
    ground = Terrain.from_array(GRADE * north_m, 2e-4, (LON - 0.005, LAT - 0.006), crs="EPSG:4326")
    write_terrain(ground, folder / "ground.tif")
    return folder


@pytest.fixture(scope="module")
def roads(files):
    return open_map(files / "roads.osm", dem=files / "ground.tif")


@pytest.fixture(autouse=True)
def warnings():
    with collect_warnings() as collected:
        yield collected


def drive(corners, interval_s, noise_m=0.0, speed_mps=10.0, seed=0):
    """Rows of time, x and y."""
    corners = np.array(corners, float)
    at_s = np.append(0, np.cumsum(np.hypot(*np.diff(corners, axis=0).T))) / speed_mps
    time_s = np.append(np.arange(0, at_s[-1] - 1e-6, interval_s), at_s[-1])
    xy_m = np.column_stack([np.interp(time_s, at_s, axis) for axis in corners.T])
    xy_m += np.random.default_rng(seed).normal(0, noise_m, xy_m.shape)
    return np.column_stack([time_s, xy_m])


def match(roads, rows):
    return roads.match(Fixes.from_arrays(degrees(rows[:, 1:]), rows[:, 0], "lonlat"))


def write(path, rows, **more):
    table = np.column_stack([rows[:, 0], degrees(rows[:, 1:]), *more.values()])
    header = ",".join(["time_s", "lon", "lat", *more])
    np.savetxt(path, table, "%.8f", ",", header=header, comments="")
    return path


UP_THE_HAIRPINS = [(100, 0), (1000, 0), *ROADS["hairpins"]]
LENGTH_M, CLIMB_M = 900 + 1000 + 6 * 300 + 5 * 30, GRADE * 1150


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.sampled_from([0.5, 1, 5, 10, 30]), st.floats(0, 6), st.integers(0, 999))
def test_length_and_climb_are_the_roads_at_any_rate(roads, interval_s, noise_m, seed):
    found = match(roads, drive(UP_THE_HAIRPINS, interval_s, noise_m, seed=seed))
    assert found.length_m == pytest.approx(LENGTH_M, abs=40)
    assert found.climb_m == pytest.approx(CLIMB_M, abs=3)
    assert not found.interruptions
    assert (np.diff(found.fix_distances_m) >= 0).all()


@pytest.mark.parametrize("interval_s", [1, 10])
def test_a_vehicle_may_turn_round_between_junctions(roads, interval_s):
    found = match(roads, drive([(2100, 0), (3500, 0), (2300, 0)], interval_s, 3))
    assert found.length_m == pytest.approx(2600, abs=40)
    assert len(found.ways) == 2


def test_standing_with_a_noisy_receiver_is_no_driving(roads):
    rows = drive([(100, 0), (1900, 0)], 1, 5)
    waiting = np.column_stack([np.arange(600), np.tile([1010, 0], (600, 1))]).astype(float)
    waiting[:, 1:] += np.random.default_rng(1).normal(0, 7, (600, 2))
    rows = np.concatenate([rows[:91], waiting, rows[91:]])
    rows[:, 0] = np.arange(len(rows))
    assert match(roads, rows).length_m == pytest.approx(1800, abs=30)


@pytest.mark.parametrize(("interval_s", "wrong_m"), [(1, (2500, 75)), (10, (2500, 900))])
def test_an_outlier_is_left_out_even_if_it_lands_on_a_road(roads, interval_s, wrong_m):
    rows = drive([(1500, 0), (3500, 0)], interval_s)
    rows[len(rows) // 2, 1:] = wrong_m
    found = match(roads, rows)
    assert (found.length_m, found.figures()["outliers"]) == (pytest.approx(2000, abs=5), 1)


def test_a_stretch_off_the_roads_is_followed_and_reported(roads):
    found = match(roads, drive([(0, 0), (300, 0), (300, 600), (1000, 600), (1000, 950)], 2))
    (stretch,) = found.interruptions
    assert stretch.cause == "off_road"
    assert (stretch.start_m, stretch.length_m) == pytest.approx((300, 1300), abs=45)
    assert found.length_m == pytest.approx(1950, abs=45)
    assert found.climb_m == pytest.approx(950 * GRADE, abs=1.5)


def test_gaps_are_told_apart(roads, tmp_path):
    rows = drive([(0, 0), (1000, 0), (1000, 900)], 1)
    tunnel = match(roads, np.delete(rows, slice(50, 150), axis=0))
    assert [(gap.cause, round(gap.length_m, -2)) for gap in tunnel.gaps] == [("no_fixes", 1000)]
    assert tunnel.length_m == pytest.approx(1900, abs=5)

    unmapped = match(roads, drive([(0, 0), (600, 0), (600, -300), (1200, -300)], 30))
    assert [(gap.cause, round(gap.length_m, -1)) for gap in unmapped.gaps] == [("no_road", 300)]

    rows[150:, 0] += 7200
    paused = match_log(write(tmp_path / "log.csv", np.delete(rows, slice(51, 150), 0)), roads)
    assert [gap.cause for gap in paused.gaps] == ["paused"]
    assert paused.length_m == pytest.approx(900, abs=5)
    assert paused.__geo_interface__["geometry"]["type"] == "MultiLineString"


@pytest.mark.parametrize(
    ("change", "message"),
    [(lambda points: points + 0.3, "misses the roads.* km"), (lambda p: p[:, ::-1], "swapped")],
)
def test_a_log_that_misses_the_map_says_so(roads, change, message):
    rows = drive([(0, 0), (900, 0)], 10)
    with pytest.raises(InputError, match=message):
        roads.match(Fixes.from_arrays(change(degrees(rows[:, 1:])), rows[:, 0], "lonlat"))


@pytest.mark.parametrize(
    "arguments",
    [([[0, 0]],), ([[0, 0], [math.nan, 0]],), ([[0, 0], [1, 1]], [1, 0]), ([[0, 0], [1, 1]], [0])],
)
def test_fixes_that_make_no_log_are_refused(arguments):
    with pytest.raises(InputError, match="the fixes"):
        Fixes.from_arrays(*arguments)


@pytest.mark.parametrize("interval_s", [1, 30])
@pytest.mark.parametrize("with_speeds", [False, True])
def test_a_cycle_takes_heights_and_hairpins_from_the_road(roads, tmp_path, interval_s, with_speeds):
    rows = drive(UP_THE_HAIRPINS, interval_s, 2)
    more = {"altitude": np.random.default_rng(2).normal(500, 20, len(rows))}
    more |= {"speed_mps": np.full(len(rows), 10.0)} if with_speeds else {}
    trace = read_trace(write(tmp_path / "log.csv", rows, **more), roads=roads)
    figures = drive_trace(trace, "ev-van").figures()
    assert figures["distance_km"] == pytest.approx(LENGTH_M / 1000, 0.01)
    assert figures["climb_m"] == pytest.approx(CLIMB_M, abs=3)
    assert figures["time_s"] == pytest.approx(LENGTH_M / 10)
    if interval_s == 30:
        assert trace.speed_mps[200:].min() < 7.5 < 10.5 < trace.speed_mps[200:].max() < 15


def test_a_line_without_times_is_matched(roads, tmp_path):
    points = degrees([(x, 0) for x in range(100, 1000, 100)] + [(1000, y) for y in (0, 200, 400)])
    pairs = [f"{lon:.7f},{lat:.7f}" for lon, lat in points]
    route = "".join(f'<rtept lon="{lon}" lat="{lat}"/>' for lon, lat in points)
    line = f"<LineString><coordinates>{' '.join(pairs)}</coordinates></LineString>"
    for text in (
        f"<gpx><rte>{route}</rte></gpx>",
        f"<kml><Placemark>{line}</Placemark></kml>",
        "\n".join(["lon,lat", *pairs]),
    ):
        (tmp_path / "line").write_text(text)
        found = match_log(tmp_path / "line", roads)
        assert found.figures()["length_m"] == pytest.approx(1300, rel=0.01)


def test_the_command_gives_the_same_here_and_on_a_server(files, tmp_path):
    log = write(tmp_path / "log.csv", drive([(0, 0), (300, 0), (300, 600), (1000, 600)], 5))
    on_map = "--map", files / "roads.osm", "--dem", files / "ground.tif", "--json"

    def navsim(*words):
        done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        return json.loads(done.stdout)

    here = navsim("match", log, *on_map, "--out", tmp_path / "path.geojson")
    assert {"length_m", "climb_m", "ways"} <= here.keys()
    features = json.loads((tmp_path / "path.geojson").read_text())["features"]
    assert [feature["properties"].get("cause") for feature in features] == [None, "off_road"]
    cycle = "cycle", log, "--vehicle", "sedan", *on_map
    with Server(ServerOptions(port=0, data_dir=str(tmp_path / "data"))) as server:
        assert navsim("match", log, *on_map, "--server", server.address) == here
        there = navsim(*cycle, "--server", server.address)["energy_kj"]
        assert there == pytest.approx(navsim(*cycle)["energy_kj"])
        with Client(server.address) as client, pytest.raises(InputError, match="is a raster"):
            match_log(log, client.open_map(files / "ground.tif"))


@pytest.fixture(scope="module")
def andorra(shared_data):
    folder = shared_data / "terrain"
    with collect_warnings():
        return open_map(folder / "andorra.osm.pbf", dem=folder / "N42E001.hgt")


@pytest.mark.parametrize(
    ("name", "length_km", "climb_m"), [("ordino_10", 12.8, 386), ("pas_30", 34.8, 349)]
)
def test_logs_through_a_tunnel_and_over_a_pass(andorra, request, name, length_km, climb_m):
    trace = read_trace(request.path.parent / f"log_{name}_pos.csv", roads=andorra)
    figures = drive_trace(trace, "ev-van").figures()
    assert figures["distance_km"] == pytest.approx(length_km, 0.01)
    assert figures["climb_m"] == pytest.approx(climb_m, 0.05)


@pytest.mark.parametrize("count", [6, pytest.param(200, marks=pytest.mark.validate)])
def test_our_own_routes_are_found_again_in_noise(andorra, count):
    routes = random_routes(andorra, count, seed=7)
    for interval_s, least in ((10, 0.95), (30, 0.90)):
        logs = [logged(route, interval_s, 10.0, seed) for seed, route in enumerate(routes)]
        paths = [andorra.match(log.fixes).path for log in logs]
        found_m, true_m, right_m, matched_m = sum(
            agreement(log.truth_m, [np.column_stack([path["x_m"], path["y_m"]])])
            for log, path in zip(logs, paths, strict=True)
        )
        print(
            f"every {interval_s} s: {found_m / true_m:.2%} found, {right_m / matched_m:.2%} right"
        )
        assert min(found_m / true_m, right_m / matched_m) >= least


def test_a_ferry_is_matched_and_costs_nothing(tmp_path):
    """950 m of road at 10 m/s, 200 m of ferry in five minutes, and 500 m of road."""
    roads = open_map(Path(__file__).parents[2] / "service/fixtures/roads/ferry.osm")
    time_s = np.arange(0, 446, 5)
    lon = 10 + np.interp(time_s, [0, 95, 395, 445], [50, 1000, 1200, 1700]) / 76_056
    rows = (f"{t},{x:.6f},47" for t, x in zip(time_s, lon, strict=True))
    (log := tmp_path / "log.csv").write_text("\n".join(["time_s,lon,lat", *rows]))
    found = match_log(log, roads).summary()
    [gap] = found["gaps"]
    assert (found["ways"], gap["cause"]) == (["1", "2", "3"], "ferry")
    assert (found["length_m"], gap["length_m"]) == pytest.approx((1650, 200), abs=5)
    with collect_warnings():
        driven = drive_trace(read_trace(log, roads=roads), "ev-van").summary()
    assert driven["distance_km"] == pytest.approx(1.45, abs=0.03)
    assert driven["time_s"] < 180
