"""Lines that the user drew, judged stretch by stretch."""

import json
import math
import re

import numpy as np
import pytest
import shapely
from pyproj import Transformer

from navcore.errors import InputError, LimitError, NavsimWarning
from navsim import DrawnLine, Map, Query, Trip
from planners.offroad.checking import faults
from planners.offroad.passability.limits import SlopeLimits
from planners.output.export import write_routes
from terrain import Terrain
from terrain.surfaces.polygons import Area

Y, X = np.mgrid[99.5:0:-1, 0.5:200]
EAST, NORTH = 500_000, 4_000_000
LEVEL = Map(Terrain.from_array(0 * X, 1, (EAST, NORTH), crs="EPSG:32611"))


def checked(heights_m, points, obstacles=(), drive=None, **query):
    map_ = Map(Terrain.from_array(heights_m), obstacles=obstacles)
    return map_.check(Query(**query), [DrawnLine(points)], drive)[0]


def test_a_free_line_has_the_figures_of_the_same_route():
    map_, query = Map(Terrain.from_array(0.1 * X)), Query(objective="distance")
    route = map_.route(query, Trip((10, 50), (190, 50)))
    [line] = map_.check(query, [DrawnLine([(10, 50), (70, 50), (70, 50), (190, 50)])], "full")
    assert (line.status, line.problems, line.notes) == ("ok", (), ())
    for name in ("length_m", "climb_m", "max_grade", "time_s", "energy_kj"):
        assert getattr(line, name) == pytest.approx(getattr(route, name), rel=0.01)
    assert line.driven["arrived"]


def test_each_problem_has_its_place_and_its_size():
    heights_m = 0.9 * (X > 40) + 0.5 * np.clip(X - 80, 0, 20)
    heights_m[:, 170] = np.nan
    pond = Area(shapely.box(130, 45, 140, 55))
    line = checked(heights_m, [(10, 50), (190, 50)], [pond], "full", vehicle="sedan")
    assert [each["cause"] for each in line.problems] == ["step", "slope", "no_go", "void"]
    step, slope, no_go, _ = line.problems
    assert (step["value"], step["limit"]) == pytest.approx((0.9, 0.16), abs=0.01)
    assert (slope["value"], slope["limit"]) == pytest.approx((0.5, 0.35), abs=0.02)
    assert (step["x"], step["y"]) == pytest.approx((40, 50), abs=4)
    # From when its nose enters, 3.78 m ahead of the rear axle, until its tail leaves.
    assert (no_go["from_m"], no_go["to_m"]) == pytest.approx((116.2, 131.1), abs=0.7)
    assert (line.status, line.reason_code) == ("unreachable", "LINE_BLOCKED")
    assert line.reason.startswith("the line is blocked in 4 places, first after 2")
    assert line.length_m == pytest.approx(180)
    assert "hit the ground" in line.driven["reason"]
    barred = [each for each in line.stretches if "no-go" in each["problem"]]
    assert sum(each["length_m"] for each in barred) == pytest.approx(14.9, abs=1)
    assert sum(each["length_m"] for each in line.stretches) == pytest.approx(180)


@pytest.mark.parametrize(
    ("points", "options", "cause", "value", "limit"),
    [
        ([(10, 50), (190, 50)], {"max_grade": 0.1}, "grade", 0.4, 0.1),
        ([(50, 10), (50, 90)], {"max_side_slope": 0.25}, "side_slope", 0.4, 0.25),
        ([(10, 50), (190, 50)], {"vehicle": "sedan", "limits": "heading"}, "climb", 0.4, 0.34),
    ],
)
def test_a_limit_on_a_plane_is_measured(points, options, cause, value, limit):
    [found] = checked(0.4 * X, points, **options).problems
    assert found["cause"] == cause
    assert (found["value"], found["limit"]) == pytest.approx((value, limit), abs=0.01)


def test_a_slight_excess_shows_in_the_words_and_so_does_how_long_it_lasts():
    line = checked(0.103 * X, [(10, 50), (190, 50)], max_grade=0.1)
    assert "after 0 m, for 180 m, worst at " in line.reason
    assert re.search(r"a grade of 10\.3\d%, past the 10\.00% asked for", line.reason)


def test_a_near_miss_and_a_low_charge_are_problems():
    wall, points = [Area(shapely.box(90, 52, 110, 60))], [(10, 50), (190, 50)]
    assert checked(0 * X, points, wall).ok
    [found] = checked(0 * X, points, wall, clearance_m=1.5).problems
    assert (found["cause"], found["value"]) == ("clearance", pytest.approx(2 - 1.09, abs=0.01))
    [found] = checked(0 * X, points, vehicle="ugv", charge=0.2, reserve=0.1995).problems
    assert found["cause"] == "charge"


def test_a_corner_is_rounded_and_a_hairpin_is_too_tight():
    corner = checked(0 * X, [(10, 20), (100, 20), (100, 90)], drive="full")
    radius_m = 3.3 / math.tan(0.457) / 0.9
    assert corner.ok
    assert corner.length_m == pytest.approx(160 - (2 - math.pi / 2) * radius_m, abs=1)
    assert "rounded" in corner.notes[0]
    assert corner.driven["worst_offset_m"] < 0.5
    for back in ((10, 55), (10, 50)):
        [found] = checked(0 * X, [(10, 50), (100, 50), back]).problems
        assert found["cause"] == "turn"
        assert found["x"] == pytest.approx(95, abs=8)


def test_a_bend_that_is_drawn_with_few_points_is_not_crawled_round():
    def bend(count):
        angles = np.linspace(0.9, math.pi - 0.9, count)
        points = np.column_stack([100 + 140 * np.cos(angles), 140 * np.sin(angles) - 70])
        return checked(0 * X, points, drive="full", vehicle="haul-truck")

    clicked, surveyed = bend(7), bend(200)
    assert clicked.ok
    assert clicked.time_s == pytest.approx(surveyed.time_s, rel=0.1)
    assert clicked.driven["time_s"] == pytest.approx(clicked.time_s, rel=0.05)


def test_verify_drives_a_line_and_does_not_mend_it():
    bank = np.clip(1.2 * (X - 100), 0, 8)
    line = checked(bank, [(10, 50), (190, 50)], limits="none", verify=True)
    assert (line.verified, line.problems[0]["cause"]) == (False, "drive")
    assert checked(bank, [(10, 50), (80, 50)], verify=True).verified


@pytest.mark.parametrize("name", ["route.gpx", "route.geojson"])
@pytest.mark.filterwarnings("ignore:.*does not use")
def test_planned_routes_pass_their_own_check(name, hills, tmp_path):
    terrain = hills(4, (60, 60), 5.0, 1.6, 0.004, origin=(EAST, NORTH), crs="EPSG:32611")
    ends = np.random.default_rng(2).uniform(20, 280, (12, 2, 2)) + np.array([EAST, NORTH])
    map_, query = Map(terrain), Query("truck")
    trips = [Trip(tuple(a), tuple(b), start_heading_rad=1.0) for a, b in ends.tolist()]
    routes = [route for route in map_.routes(query, trips) if route.ok]
    write_routes(routes, tmp_path / name)
    lines = map_.check(query, tmp_path / name, "full")
    assert len(lines) == len(routes) > 6
    assert [line.reason for line in lines] == [""] * len(routes)
    for line, route in zip(lines, routes, strict=True):
        # A spline with knots a quarter of a radius apart runs 1% inside a turn at full lock.
        assert line.length_m == pytest.approx(route.length_m, rel=0.01)
        # It also eases a route's short flicks of the steering, so the vehicle slows less there.
        assert line.energy_kj == pytest.approx(route.energy_kj, rel=0.1)
        assert line.driven["energy_kj"] == pytest.approx(line.energy_kj, rel=0.06)


def test_a_table_of_points_is_a_line(tmp_path):
    ends = (EAST + 10, NORTH + 50), (EAST + 90, NORTH + 50), (EAST + 190, NORTH + 50)
    routes = LEVEL.routes(Query(), [Trip(*ends[:2]), Trip(*ends[1:])])
    write_routes(routes, path := tmp_path / "routes.csv")
    lines = LEVEL.check(Query(), path)
    assert [(line.name, round(line.length_m)) for line in lines] == [("1", 80), ("2", 100)]
    rows = zip(["ramp", "", "RAMP", "spur", ""], [*ends, *ends[:2]], strict=True)
    path.write_text("\n".join(["track,x,y", *(f"{name},{x},{y}" for name, (x, y) in rows)]))
    lines = LEVEL.check(Query(), path)
    assert [(line.name, round(line.length_m)) for line in lines] == [("ramp", 180), ("spur", 80)]
    lonlat = Transformer.from_crs(32611, 4326, always_xy=True).itransform(ends)
    rows = (f"peg {n};{lat};{lon}".replace(".", ",") for n, (lon, lat) in enumerate(lonlat))
    path.write_text("\n".join(["Name;Latitude;Longitude", *rows]))
    assert [round(line.length_m) for line in LEVEL.check(Query(), path)] == [180]
    with pytest.raises(InputError, match="no coordinate system"):
        Map(Terrain.from_array(0 * X)).check(Query(), path)


def test_a_file_of_mixed_shapes(tmp_path):
    a, b, c, d = ([EAST + x, NORTH + 50] for x in (10, 50, 90, 150))
    shapes = [("MultiLineString", [[a, b], [b, c], [d, c]]), ("Point", a)]
    features = [
        {
            "type": "Feature",
            "geometry": {"type": kind, "coordinates": xy},
            "properties": {"Name": "A"},
        }
        for kind, xy in shapes
    ]
    (path := tmp_path / "l.geojson").write_text(json.dumps({"features": features}))
    with pytest.warns(NavsimWarning, match="feature 2 .*only lines"):
        lines = LEVEL.check(Query(), path)
    assert [(line.name, round(line.length_m)) for line in lines] == [("A", 80), ("A", 60)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.gpx", '<gpx><wpt lat="36" lon="-117"/></gpx>', "holds no track or route"),
        (
            "a.gpx",
            '<gpx><rte><rtept lat="1" lon="1"/>\n<rtept lon="1"/></rte></gpx>',
            "line 2.*lat",
        ),
        ("a.gpx", '<gpx><rte><rtept lat="1" lon="1"/><rtept lat="2" lon="1"/></rte></gpx>', "map"),
        ("a.csv", "x,y\n500010,4000010\n", "holds no line"),
        ("a.geojson", '{"type": "FeatureCollection", "features": []}', "holds no line"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        LEVEL.check(Query(), tmp_path / name)


def test_bad_lines(monkeypatch):
    inside, outside = (EAST + 10, NORTH + 10), (EAST + 300, NORTH + 10)
    leaving, dot = LEVEL.check(Query(), [DrawnLine([inside, outside]), DrawnLine([inside] * 2)])
    assert (leaving.status, leaving.reason_code) == ("invalid", "OFF_MAP")
    assert "no length" in dot.reason
    with pytest.raises(InputError, match="finite"):
        LEVEL.check(Query(), [DrawnLine([inside, (math.nan, 0)])])
    with pytest.warns(NavsimWarning, match="not used in checking a line: compare"):
        LEVEL.check(Query(compare=True), [])
    monkeypatch.setenv("NAVSIM_MAX_CHECKED_POINTS", "3")
    with pytest.raises(LimitError):
        LEVEL.check(Query(), [DrawnLine([inside] * 4)])


def test_every_limit_of_a_pose_is_tested():
    tested = {name for names, _, _ in faults._SLOPE_TESTS for name in names}
    assert set(SlopeLimits.dtype.names) - tested == {"cell", "rolling"}
