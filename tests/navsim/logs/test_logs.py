"""Logged trips: a known drive, written down as poor receivers would."""

from datetime import datetime, timedelta

import numpy as np
import pyproj
import pytest

from navcore import InputError
from navcore.errors import collect_warnings
from navsim.logs.cycle.driving import drive_trace
from navsim.logs.reading import read_trace
from navsim.logs.trace import Trace, odometer_m
from terrain import Terrain

UTM = "EPSG:32632"
WEST, SOUTH = 500_000.0, 5_200_000.0
TIME_S = np.arange(481.0)
SPEED_MPS = np.interp(TIME_S, [0, 20, 200, 220, 280, 300, 460, 480], [0, 15, 15, 0, 0, 12, 12, 0])
DISTANCE_M = odometer_m(TIME_S, SPEED_MPS)
# A road that bends north on a circle, over a hill that depends on x alone.
X_M, Y_M = 3500 * np.sin(DISTANCE_M / 3500), 3500 * (1 - np.cos(DISTANCE_M / 3500))


def hill_m(x_m):
    return 300 + 30 * (1 - np.cos(np.pi * np.minimum(x_m, 3400) / 1700))


def lonlat(x_m=X_M, y_m=Y_M):
    return pyproj.Transformer.from_crs(UTM, 4326, always_xy=True).transform(WEST + x_m, SOUTH + y_m)


def dem(width_m=3800):
    heights = np.tile(hill_m(np.arange(-95.0, width_m, 10)), (340, 1))
    return Terrain.from_array(heights, 10, (WEST - 100, SOUTH - 100), crs=UTM)


def figures(trace):
    return drive_trace(trace, "ev-hatch", air_density_kgpm3=1.2).figures()


@pytest.fixture(scope="module")
def truth():
    grade = np.r_[0, np.diff(hill_m(X_M)) / np.diff(DISTANCE_M).clip(1e-9)]
    return figures(Trace.from_arrays(TIME_S, SPEED_MPS, grade))


@pytest.fixture
def write(tmp_path):
    def write_columns(**columns):
        path = tmp_path / "log.csv"
        columns = {"time_s": TIME_S, **columns}
        rows = np.column_stack(list(columns.values()))
        np.savetxt(path, rows, "%.8f", ",", header=",".join(columns), comments="")
        return path

    return write_columns


def assert_near(trace, truth, energy=0.02, climb=0.05):
    found = figures(trace)
    assert found["distance_km"] == pytest.approx(truth["distance_km"], rel=0.015)
    assert found["energy_kj"] == pytest.approx(truth["energy_kj"], rel=energy)
    assert found["climb_m"] == pytest.approx(truth["climb_m"], rel=climb)


def test_heights_come_from_a_dem(write, truth):
    lon, lat = lonlat()
    wrong_m = np.arange(len(lon))
    assert_near(read_trace(write(lon=lon, lat=lat, alt=wrong_m), dem=dem()), truth)
    path = write(x=WEST + X_M, y=SOUTH + Y_M, speed_mps=SPEED_MPS)
    assert_near(read_trace(path, dem=dem()), truth, energy=0.005, climb=0.01)


def test_jitter_and_stepped_heights_are_smoothed(write, truth):
    random = np.random.default_rng(1)
    noise = np.cumsum(random.normal(0, 0.2, (2, len(X_M))), axis=1)
    lon, lat = lonlat(*(np.array([X_M, Y_M]) + noise + random.normal(0, 0.5, noise.shape)))
    heights_m = 4 * np.round((hill_m(X_M) + random.normal(0, 2, len(X_M))) / 4)
    heights_m[100:108] = -111
    assert np.diff(heights_m).clip(0).sum() > 10 * truth["climb_m"]
    trace = read_trace(write(lon=lon, lat=lat, alt=heights_m))
    assert_near(trace, truth, energy=0.05, climb=0.1)


def test_a_slow_receiver_repeats_its_position(write, truth):
    held = np.minimum(np.arange(len(X_M)) // 8 * 8, len(X_M) - 1)
    lon, lat = lonlat(X_M[held], Y_M[held])
    trace = read_trace(write(lon=lon, lat=lat, alt=hill_m(X_M)[held]))
    assert_near(trace, truth, energy=0.03)
    assert trace.speed_mps[100] == pytest.approx(15, abs=0.2)
    assert trace.speed_mps[250] == pytest.approx(0, abs=0.01)


def test_the_noise_of_a_fast_logger_is_not_driven(write):
    time_s = np.arange(4801) / 10
    speed_mps = np.interp(time_s, TIME_S, SPEED_MPS)
    speed_mps *= np.random.default_rng(1).normal(1, 0.005, len(time_s))
    trace = read_trace(write(time_s=1.7e9 + time_s, speed_mps=speed_mps))
    expected_kj = figures(Trace.from_arrays(TIME_S, SPEED_MPS))["energy_kj"]
    assert figures(trace)["energy_kj"] == pytest.approx(expected_kj, rel=0.03)
    raw = Trace.from_arrays(time_s, speed_mps)
    assert figures(raw)["energy_kj"] > 1.5 * expected_kj


def test_impossible_positions_are_left_out(write, truth):
    lon, lat = lonlat()
    lon[:3] = lat[:3] = 0
    lon[50], lat[90:93], lon[150] = 1555.6, lat[90:93] + 0.05, np.nan
    with collect_warnings() as warnings:
        assert_near(read_trace(write(lon=lon, lat=lat), dem=dem()), truth)
    assert "line 2: an impossible position is left out, and 6 more" in warnings[0]


def test_a_speed_without_a_unit_gives_way_to_the_positions(write, truth):
    lon, lat = lonlat()
    path = write(lon=lon, lat=lat, speed=SPEED_MPS * 3.6, alt=hill_m(X_M))
    with collect_warnings() as warnings:
        assert_near(read_trace(path), truth)
        assert_near(read_trace(path, speed_unit="km/h"), truth, energy=0.005)
        assert len(warnings) == 1
        read_trace(path, speed_unit="mph")
    assert "speeds are taken from the positions" in warnings[0]
    assert "check the unit of the speeds" in warnings[1]


def test_a_pause_costs_nothing_but_a_tunnel_is_driven(write, truth):
    lon, lat = lonlat()
    columns = {"time_s": TIME_S + 7200 * (TIME_S > 250), "lon": lon, "lat": lat}
    outside = (TIME_S < 310) | (TIME_S > 390)
    path = write(**{name: values[outside] for name, values in columns.items()})
    with collect_warnings() as warnings:
        trace = read_trace(path, dem=dem())
    assert_near(trace, truth)
    assert "switched off for 7,201 s in 1 pause" in warnings[0]


def test_a_trip_without_fixes_in_a_tunnel_is_not_driven_over_the_mountain(write, truth):
    seen = (TIME_S <= 60) | (TIME_S >= 130)
    lon, lat = lonlat(X_M[seen], Y_M[seen])
    path = write(time_s=TIME_S[seen], lon=lon, lat=lat)
    with collect_warnings() as warnings:
        assert_near(read_trace(path, dem=dem()), truth)
    assert not warnings

    x_m = np.arange(-95.0, 3800, 10)
    heights_m = hill_m(x_m) + np.interp(x_m, [850, 1250, 1650], [0, 150, 0])
    corner = (WEST - 100, SOUTH - 100)
    mountain = Terrain.from_array(np.tile(heights_m, (340, 1)), 10, corner, crs=UTM)
    with collect_warnings() as warnings:
        assert_near(read_trace(path, dem=mountain), truth)
    assert "no fixes for 1.0 km" in warnings[0]


def test_a_dem_must_cover_the_trip(write):
    lon, lat = lonlat()
    with collect_warnings() as warnings:
        trace = read_trace(write(lon=lon, lat=lat), dem=dem(3000))
    assert "of the trip; gaps are bridged" in warnings[0]
    assert np.abs(trace.grade).max() < 0.06
    with pytest.raises(InputError, match="has heights for 0% of the trip"):
        read_trace(write(lon=lat, lat=lon), dem=dem())
    with pytest.raises(InputError, match="has no positions"):
        read_trace(write(speed_mps=SPEED_MPS), dem=dem())


def test_a_trip_without_heights_is_level_and_says_so(write):
    with collect_warnings() as warnings:
        assert not read_trace(write(x=X_M, y=Y_M)).grade.any()
    assert "add --dem" in warnings[0]


def test_a_trip_may_cross_the_antimeridian(write):
    lon = (179.99 + TIME_S * 1e-4 + 180) % 360 - 180
    trace = read_trace(write(lon=lon, lat=np.full(len(lon), 1e-6)), flat=True)
    assert trace.speed_mps == pytest.approx(11.132, rel=1e-3)


def gpx(folder, body, version="1/1"):
    path = folder / "trip.gpx"
    path.write_text(f'<gpx xmlns="http://www.topografix.com/GPX/{version}">\n{body}</gpx>')
    return path


@pytest.mark.parametrize("version", ["1/0", "1/1"])
def test_a_gpx_track_is_read(tmp_path, truth, version):
    start = datetime(2024, 12, 31, 23, 58)
    points = [
        f'<trkpt lat="{lat}" lon="{lon}"><ele>{height}</ele>'
        f"<time>{(start + timedelta(seconds=t)).isoformat()}Z</time>"
        + f"<speed>{speed}</speed>" * (version == "1/0")
        + "</trkpt>\n"
        for t, speed, height, lon, lat in zip(
            TIME_S, SPEED_MPS, hill_m(X_M), *lonlat(), strict=True
        )
    ]
    segments = "</trkseg><trkseg>".join(["".join(points[:200]), "".join(points[200:])])
    trace = read_trace(gpx(tmp_path, f"<trk><trkseg>{segments}</trkseg></trk>", version))
    assert_near(trace, truth)
    assert np.array_equal(trace.speed_mps, SPEED_MPS) == (version == "1/0")


def test_a_gpx_route_without_times_is_refused(tmp_path):
    path = gpx(tmp_path, '<rte><rtept lat="1" lon="2"/><rtept lat="1" lon="3"/></rte>')
    with pytest.raises(InputError, match="export the recorded track"):
        read_trace(path)
