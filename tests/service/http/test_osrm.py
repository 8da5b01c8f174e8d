"""OSRM's four services, against the command line, closed forms and other people's clients."""

import importlib.util
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polyline
import pyproj
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service import Client, Query, Server
from service.http.osrm.geometry import encode_polyline
from tests.service.conftest import EAST, NORTH
from tests.service.http.asking import HIGH, ISLAND, MILL, YARD, ask, at, get, path

EARTH = pyproj.Geod(ellps="WGS84")


def length_m(geometry):
    return EARTH.line_length(*np.transpose(geometry["coordinates"]))


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(-180e6, 180e6), st.integers(-90e6, 90e6)), min_size=1),
    st.sampled_from([5, 6]),
)
def test_a_polyline_is_read_back_by_the_library(millionths, digits):
    points = np.array(millionths) / 1e6
    read = polyline.decode(encode_polyline(points, digits), digits, geojson=True)
    assert abs(read - points).max() <= 0.5001 * 10**-digits


@pytest.mark.parametrize(
    ("query", "flags"),
    [
        ("", "--objective time"),
        (
            "objective=energy&payload=700&charge=0.5&temperature=-5&road_state=snow",
            "--payload 700 --charge 0.5 --temperature -5 --road-state snow",
        ),
        ("exclude=toll&objective=distance", "--objective distance --avoid toll"),
    ],
)
def test_a_route_has_the_figures_of_the_command(town, navsim, maps_file, query, flags):
    files = maps_file.with_name("town.osm"), "--dem", maps_file.with_name("slope.asc")
    ends = "--from", path(MILL), "--to", path(HIGH), "--crs", "EPSG:4326"
    (own,) = navsim("route", *files, *ends, "--vehicle", "ev-van", *flags.split(), "--json")[
        "routes"
    ]
    (route,) = ask(town, "route", [MILL, HIGH], query, "ev-van")["routes"]
    names = {"distance": "length_m", "duration": "time_s", "energy_kj": "energy_kj"}
    for name, ours in (names | {"final_charge": "final_charge"}).items():
        assert route[name] == pytest.approx(own[ours], abs=1e-3)
    assert route["weight"] == route[route["weight_name"]]


def test_legs_steps_and_annotations_add_up_and_lie_where_they_say(town):
    query = "steps=true&annotations=true&geometries=geojson&overview=full&objective=distance"
    answer = ask(town, "route", [YARD, MILL, HIGH], query, "courier")
    (route,), waypoints = answer["routes"], answer["waypoints"]
    assert [each["name"] for each in waypoints] == ["Yard", "Mill <b>Lane", "High Street"]
    assert route["distance"] == pytest.approx(200 + 300 + 150 + 450 + 300 + 200, rel=0.02)
    # The line keeps to its lane, and a length is that of the road's middle.
    assert length_m(route["geometry"]) == pytest.approx(route["distance"], rel=0.01)
    for name in ("distance", "duration", "energy_kj"):
        assert sum(leg[name] for leg in route["legs"]) == pytest.approx(route[name], abs=0.01)
        for leg in route["legs"]:
            assert sum(step[name] for step in leg["steps"]) == pytest.approx(leg[name], abs=0.01)
            assert sum(leg["annotation"][name]) == pytest.approx(leg[name], abs=0.01)
    segments = sum(len(leg["annotation"]["speed"]) for leg in route["legs"])
    assert segments == len(route["geometry"]["coordinates"]) - 1
    steps = route["legs"][0]["steps"]
    told = [(s["maneuver"]["type"], s["maneuver"].get("modifier"), s["name"]) for s in steps]
    assert told[0] == ("depart", None, "Yard")
    assert told[-2:] == [("turn", "right", "Mill <b>Lane"), ("arrive", None, "Mill <b>Lane")]
    assert steps[-2]["maneuver"]["location"] == pytest.approx(at(0, 300), abs=2e-4)
    assert steps[-1]["maneuver"]["location"] == waypoints[1]["location"]
    assert route["legs"][0]["summary"].endswith(("West Road", "Lane"))
    for step in (step for leg in route["legs"] for step in leg["steps"]):
        assert length_m(step["geometry"]) == pytest.approx(step["distance"], abs=6)


def test_a_silent_via_point_is_passed_in_one_leg(town):
    whole = ask(town, "route", [YARD, MILL, HIGH], "steps=true")
    answer = ask(town, "route", [YARD, MILL, HIGH], "steps=true&waypoints=0;2")
    (leg,) = answer["routes"][0]["legs"]
    assert leg["distance"] == whole["routes"][0]["distance"]
    assert [s["maneuver"]["type"] for s in leg["steps"]].count("arrive") == 1
    assert answer["waypoints"] == whole["waypoints"][::2]


def test_every_way_of_writing_a_line_gives_the_same_line(town):
    def line(query):
        return ask(town, "route", [YARD, HIGH], query)["routes"][0].get("geometry")

    full = np.array(line("overview=full&geometries=geojson")["coordinates"])
    fine = polyline.decode(line("overview=full&geometries=polyline6"), 6, geojson=True)
    assert abs(fine - full).max() < 1.1e-6
    simple = polyline.decode(line(""), geojson=True)
    assert 3 < len(simple) < len(full)
    assert line("overview=false") is None
    encoded = polyline.encode([YARD, HIGH], 6, geojson=True).replace("?", "%3F")
    answer = get(f"{town.http_url}/route/v1/car/polyline6({encoded}).json").json()
    assert answer["routes"][0]["distance"] == pytest.approx(length_m({"coordinates": full}), abs=5)


def test_alternatives_and_closures(town):
    ends = [at(0, 150), at(800, 600)]
    routes = ask(town, "route", ends, "alternatives=3&steps=true")["routes"]
    assert [r["weight"] for r in routes] == sorted(r["weight"] for r in routes)
    assert len({r["geometry"] for r in routes}) == len(routes)
    ends = [at(550, 300), HIGH]
    lengths = [ask(town, "route", ends, q)["routes"][0]["distance"] for q in ("", "exclude=toll")]
    assert lengths == pytest.approx([550, 550 + 300 + 800], rel=0.03)


def test_a_bearing_chooses_the_road_and_the_way_along_it(town):
    corner = at(20, 305)  # 5 m from Mill Lane, and 20 m from West Road
    plain = ask(town, "route", [corner, HIGH])
    assert plain["waypoints"][0]["name"] == "Mill <b>Lane"
    answer = ask(town, "route", [corner, HIGH], "bearings=180,20;&steps=true")
    assert answer["waypoints"][0]["name"] == "West Road"
    assert answer["routes"][0]["legs"][0]["steps"][0]["maneuver"]["bearing_after"] == 180
    assert (
        ask(town, "route", [corner, HIGH], "bearings=180,20;&radiuses=10;")["code"] == "NoSegment"
    )


def test_a_bearing_holds_at_a_via_point_and_in_a_table(town):
    points = [at(50, 300), at(150, 300), at(450, 300)]
    assert ask(town, "route", points)["routes"][0]["distance"] == pytest.approx(400, abs=2)
    first, second = ask(town, "route", points, "bearings=;270,30;&steps=true")["routes"][0]["legs"]
    assert first["steps"][-1]["maneuver"]["bearing_before"] == 270
    assert second["steps"][0]["maneuver"]["bearing_after"] == 270
    table = ask(town, "table", points, "bearings=;270,30;&annotations=distance")["distances"]
    assert [table[0][1], table[1][2]] == pytest.approx(
        [first["distance"], second["distance"]], abs=1
    )
    assert table[0][1] > 400 == pytest.approx(table[0][2], abs=2)
    wide = ask(town, "route", points, "bearings=;350,120;")  # which holds both ways
    assert wide["routes"][0]["distance"] == pytest.approx(400, abs=2)


@pytest.mark.parametrize(
    ("north_m", "approach", "bearing"),
    [
        (-8, "curb", 90),
        (8, "curb", 270),
        (-0.5, "curb", 90),
        (-8, "opposite", 270),
        (8, "unrestricted", 90),
    ],
)
def test_an_approach_chooses_the_side_of_the_street(town, north_m, approach, bearing):
    points, query = [at(50, 300), at(150, 300 + north_m)], f"approaches=;{approach}"
    answer = ask(town, "route", points, f"{query}&steps=true")
    (route,) = answer["routes"]
    assert route["legs"][0]["steps"][-1]["maneuver"]["bearing_before"] == bearing
    side = None if abs(north_m) < 5 else "right" if approach == "curb" else "left"
    assert route["legs"][0]["steps"][-1]["maneuver"].get("modifier") == side
    table = ask(town, "table", points, f"{query}&annotations=distance")
    assert table["distances"][0][1] == pytest.approx(route["distance"], abs=1)


def test_a_one_way_street_has_the_kerb_on_both_sides(town):
    lengths_m = {
        round(
            ask(town, "route", [at(150, 600), at(x_m, 450)], "approaches=;curb")["routes"][0][
                "distance"
            ]
        )
        for x_m in (292, 308)
    }
    assert len(lengths_m) == 1
    assert lengths_m.pop() == pytest.approx(300, abs=3)


def test_snapping_any_takes_a_tunnel_too(maps_file, tmp_path):
    text = maps_file.with_name("town.osm").read_text()
    name = '<tag k="name" v="Down Hill"/>'
    (tmp_path / "town.osm").write_text(text.replace(name, name + '<tag k="tunnel" v="yes"/>'))
    (tmp_path / "maps.yaml").write_text("town: town.osm")
    with Server(maps=tmp_path / "maps.yaml", http_port=0) as server:
        for query, street in (("", "High Street"), ("snapping=any", "Down Hill")):
            points = [at(280, 500), MILL]
            assert ask(server, "route", points, query)["waypoints"][0]["name"] == street
            assert ask(server, "table", points, query)["sources"][0]["name"] == street
            assert ask(server, "nearest", points[:1], query)["waypoints"][0]["name"] == street


def test_a_match_has_the_steps_of_the_route_along_it(town):
    fixes = [at(200, 2), at(100, 2), at(2, 100), at(2, 100), at(2, 200), at(80, 298), at(160, 298)]
    query = "steps=true&geometries=geojson"
    (route,) = ask(town, "route", [fixes[0], fixes[-1]], query)["routes"]
    (whole,) = ask(town, "match", fixes, f"{query}&waypoints=0;6")["matchings"]
    for ours, theirs in zip(whole["legs"][0]["steps"], route["legs"][0]["steps"], strict=True):
        for key in ("type", "modifier", "bearing_before", "bearing_after"):
            assert ours["maneuver"].get(key) == theirs["maneuver"].get(key)
        assert (ours["name"], ours["distance"]) == (
            theirs["name"],
            pytest.approx(theirs["distance"], abs=5),
        )
    assert whole["legs"][0]["summary"] == route["legs"][0]["summary"]
    answer = ask(town, "match", fixes, query)
    for leg, end in zip(answer["matchings"][0]["legs"], answer["tracepoints"][1:], strict=True):
        assert leg["steps"][-1]["maneuver"]["location"] == end["location"]
        for name in ("distance", "duration"):
            assert sum(step[name] for step in leg["steps"]) == pytest.approx(leg[name], abs=0.01)
        for step in leg["steps"]:
            assert length_m(step["geometry"]) == pytest.approx(step["distance"], abs=6)


def test_what_clients_send_unasked_is_taken(town):
    """Another server's hints, a point twice, and a polyline with a bare question mark."""
    (plain,) = ask(town, "route", [MILL, HIGH])["routes"]
    answer = ask(town, "route", [MILL, MILL, HIGH], "hints=abc;;&steps=true&annotations=true")
    assert [leg["distance"] for leg in answer["routes"][0]["legs"]] == [0, plain["distance"]]
    assert (
        ask(town, "route", [MILL, MILL], "steps=true&annotations=true")["routes"][0]["distance"]
        == 0
    )
    encoded = polyline.encode([MILL, MILL, HIGH], 6, geojson=True)
    assert "??" in encoded
    (route,) = get(f"{town.http_url}/route/v1/car/polyline6({encoded})?overview=false").json()[
        "routes"
    ]
    assert (route["distance"], "geometry" in route) == (
        pytest.approx(plain["distance"], abs=0.2),
        False,
    )


def test_a_far_point_snaps_unless_its_radius_forbids(town):
    far = at(800, 1600)
    assert ask(town, "route", [MILL, far])["waypoints"][1]["distance"] == pytest.approx(1000, abs=4)
    for service in ("route", "table"):
        for radii in ("50;900", "2000;900"):
            answer = ask(town, service, [MILL, far], f"radiuses={radii}")
            assert answer["code"] == "NoSegment"
            assert "matching segment for coordinate 1" in answer["message"]


def test_a_table_agrees_with_routes_and_has_null_for_none(town):
    points, query = [YARD, MILL, HIGH, ISLAND], "annotations=duration,distance,energy_kj"
    table = ask(town, "table", points, f"{query}&sources=2;0&payload=500", "ev-van")
    assert [each["name"] for each in table["sources"]] == ["High Street", "Yard"]
    (route,) = ask(town, "route", [HIGH, MILL], "payload=500", "ev-van")["routes"]
    assert table["distances"][0][1:] == [pytest.approx(route["distance"], abs=0.1), 0, None]
    assert table["durations"][0][1] == pytest.approx(route["duration"], rel=0.02)
    with Client(town.address) as client:
        laden = Query("ev-van", objective="time", payload_kg=500)
        matrix = client.get_map("town").matrix(laden, [HIGH], [MILL], metrics=["energy"])
    assert table["energies_kj"][0][1] == pytest.approx(matrix.energy_kj[0, 0], abs=0.1)
    filled = ask(town, "table", [YARD, ISLAND], "fallback_speed=10&scale_factor=2")
    assert filled["fallback_speed_cells"] == [[0, 1], [1, 0]]
    assert filled["durations"][0] == pytest.approx([0, 130], abs=0.2)
    assert "distances" not in filled


def test_nearest_lists_each_street_once_with_its_junctions(town):
    found = ask(town, "nearest", [at(280, 500)], "number=2")["waypoints"]
    assert [each["name"] for each in found] == ["Down Hill", "High Street"]
    assert [each["distance"] for each in found] == pytest.approx([20, 100], abs=3)
    assert found[0]["nodes"] == [ord("B"), ord("F")]
    uphill = ask(town, "nearest", [at(280, 500)], "bearings=0,10")["waypoints"]
    assert [each["name"] for each in uphill] == ["West Road"]  # Down Hill is one way


def test_a_trace_is_matched_and_split_where_its_times_jump(town):
    fixes = [at(x, 603 - 6 * (x % 200 > 0)) for x in range(50, 850, 100)]
    times = "timestamps=0;10;20;30;400;410;420;430"
    answer = ask(town, "match", fixes, f"{times}&gaps=ignore&annotations=distance&overview=full")
    (matching,) = answer["matchings"]
    assert [leg["distance"] for leg in matching["legs"]] == pytest.approx([100] * 7, abs=3)
    assert sum(matching["legs"][0]["annotation"]["distance"]) == pytest.approx(100, abs=3)
    assert matching["confidence"] == 1
    assert {each["name"] for each in answer["tracepoints"]} == {"High Street"}
    split = ask(town, "match", fixes, f"{times}&waypoints=0;7")
    assert [m["distance"] for m in split["matchings"]] == pytest.approx([300, 300], abs=3)
    indices = [(each["matchings_index"], each["waypoint_index"]) for each in split["tracepoints"]]
    assert indices == [(m, w) for m in (0, 1) for w in (0, None, None, 1)]
    fixes[3] = at(350, 1500)
    points = ask(town, "match", fixes)["tracepoints"]
    assert [each is None for each in points] == [index == 3 for index in range(8)]
    assert ask(town, "match", [at(0, 5000), at(100, 5000)])["code"] == "NoMatch"


TWO = path(MILL, HIGH)


@pytest.mark.parametrize(
    ("url", "code"),
    [
        ("/", "InvalidUrl"),
        (f"/maps/nowhere/route/v1/car/{TWO}", "InvalidUrl"),
        (f"/trip/v1/car/{TWO}", "InvalidService"),
        (f"/route/v2/car/{TWO}", "InvalidVersion"),
        (f"/route/v1/bike/{TWO}", "InvalidValue"),
        (f"/route/v1/courier.yaml/{TWO}", "InvalidValue"),
        ("/route/v1/car/10,45;nan,45", "InvalidQuery"),
        ("/route/v1/car/10,45,3;10,45", "InvalidQuery"),
        ("/route/v1/car/polyline(_)", "InvalidQuery"),
        ("/route/v1/car/10,45;10,95", "InvalidValue"),
        ("/route/v1/car/10,45", "InvalidOptions"),
        ("/route/v1/car/10,45;45,10", "NoSegment"),
        (f"/route/v1/car/{path(MILL, ISLAND)}", "NoRoute"),
        (f"/route/v1/ev-van/{TWO}?charge=0.0001", "NoRoute"),
        (f"/route/v1/car/{TWO}?step=true", "InvalidQuery"),
        (f"/route/v1/car/{TWO}?steps=true&steps=false", "InvalidQuery"),
        (f"/route/v1/car/{TWO}?radiuses=5", "InvalidOptions"),
        (f"/route/v1/car/{TWO}?bearings=400,5;", "InvalidQuery"),
        (f"/route/v1/car/{TWO}?approaches=left;curb", "InvalidOptions"),
        (f"/route/v1/car/{TWO}?annotations=nodes", "InvalidOptions"),
        (f"/route/v1/car/{TWO}?hints=abc", "InvalidOptions"),
        (f"/route/v1/car/{TWO}?charge=80", "InvalidValue"),
        (f"/route/v1/car/{TWO}?alternatives=11", "TooBig"),
        (f"/table/v1/car/{TWO}?sources=2", "InvalidOptions"),
        (f"/table/v1/car/{TWO}?steps=true", "InvalidQuery"),
        (f"/match/v1/car/{TWO}?timestamps=5;1", "InvalidValue"),
        (f"/match/v1/car/{TWO}?bearings=90,20;", "InvalidOptions"),
        (f"/nearest/v1/car/{TWO}", "InvalidOptions"),
        (f"/nearest/v1/car/{path(MILL)}?number=101", "TooBig"),
        pytest.param("/table/v1/car/" + ";".join(["10,45"] * 1001), "TooBig", id="coordinates"),
        pytest.param("/table/v1/car/" + "1" * 300_000, "TooBig", id="bytes"),
    ],
)
def test_a_bad_request_gets_osrms_code(town, maps_file, url, code):
    response = get(town.http_url + url)
    assert (response.status_code, response.json()["code"]) == (400, code)
    assert response.json()["message"]
    assert str(maps_file.parent) not in response.text


def test_a_raster_routes_too(site, navsim, tmp_path):
    to_lonlat = pyproj.Transformer.from_crs(32611, 4326, always_xy=True).transform
    points = [to_lonlat(EAST + x, NORTH + y) for x, y in ((20, 80), (100, 20), (180, 80))]
    (tmp_path / "maps.yaml").write_text(f"hill: {site / 'hill.tif'}")
    ends = "--from", path(points[0]), "--via", path(points[1]), "--to", path(points[2]), "--lonlat"
    (own,) = navsim("route", site / "hill.tif", *ends, "--json")["routes"]
    with Server(maps=tmp_path / "maps.yaml", http_port=0) as server:
        query = "objective=energy&steps=true&annotations=distance&geometries=geojson"
        answer = ask(server, "route", points, query, "hmmwv")
        table = ask(server, "table", points[:2], "annotations=distance", "hmmwv")
        (nearest,) = ask(server, "nearest", points[:1], "", "hmmwv")["waypoints"]
        assert ask(server, "route", points, "exclude=toll")["code"] == "InvalidOptions"
        assert ask(server, "route", [points[0], (10, 45)], "", "hmmwv")["code"] == "NoSegment"
        assert "raster" in ask(server, "match", points)["message"]
    (route,) = answer["routes"]
    assert route["energy_kj"] == pytest.approx(own["energy_kj"], abs=1e-3)
    for leg, theirs in zip(route["legs"], own["legs"], strict=True):
        assert leg["duration"] == pytest.approx(theirs["time_s"], abs=1e-3)
        assert length_m(leg["steps"][0]["geometry"]) == pytest.approx(theirs["length_m"], abs=1.5)
    assert max(each["distance"] for each in (*answer["waypoints"], nearest)) < 1
    assert table["distances"][0] == pytest.approx([0, 100], rel=0.08)


def test_routingpy_gets_directions_and_a_matrix(town, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    client = pytest.importorskip("routingpy").OSRM(base_url=town.http_url)
    (route,) = ask(town, "route", [YARD, HIGH])["routes"]
    found = client.directions([YARD, HIGH], steps=True, overview="full", annotations=True)
    assert (found.distance, found.duration) == (int(route["distance"]), int(route["duration"]))
    assert found.geometry[-1] == pytest.approx(HIGH, abs=1e-4)
    matrix = client.matrix([YARD, MILL, HIGH], sources=[0], destinations=[1, 2])
    assert matrix.distances[0][1] == pytest.approx(route["distance"], abs=0.1)


VROOM = """
import json, sys, vroom
address, start, *jobs = json.loads(sys.argv[1])
problem = vroom.Input(servers={"car": address}, geometry=True)
problem.add_vehicle(vroom.Vehicle(1, start=start, profile="car"))
problem.add_job([vroom.Job(number, location=job) for number, job in enumerate(jobs, 1)])
print(json.dumps(problem.solve(exploration_level=1, nb_threads=1).to_dict()))
"""


def test_vroom_solves_a_problem(town):
    """In a process of its own, as it holds the GIL while it waits for the server."""
    if not importlib.util.find_spec("vroom"):
        pytest.skip("pyvroom is not installed")
    (route,) = ask(town, "route", [YARD, MILL, HIGH])["routes"]
    given = json.dumps([town.http_url.removeprefix("http://"), YARD, HIGH, MILL])
    said = subprocess.check_output([sys.executable, "-c", VROOM, given], timeout=120)
    (tour,) = json.loads(said)["routes"]
    assert [step["id"] for step in tour["steps"] if step["type"] == "job"] == [2, 1]
    # VROOM sums the table. Of two ways that tie on time, a route may take the other.
    metres = ask(town, "table", [YARD, MILL, HIGH], "annotations=distance")["distances"]
    assert tour["distance"] == pytest.approx(metres[0][1] + metres[1][2], abs=1)
    assert tour["duration"] == pytest.approx(route["duration"], rel=0.02)


def test_the_manuals_request_gets_the_answer_that_it_shows():
    root = Path(__file__).parents[3]
    page = (root / "docs" / "http.md").read_text()
    (shown,) = json.loads(re.search(r"```json\n(.*)", page)[1])["routes"]
    with Server(maps=root / "examples" / "maps.yaml", http_port=0) as server:
        (route,) = get(server.http_url + re.search(r":5000(/.*)'", page)[1]).json()["routes"]
    assert {key: route[key] for key in shown} == pytest.approx(shown, rel=0.1)
