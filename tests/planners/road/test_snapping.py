"""Which road a point means, and turning round at it."""

import math

import numpy as np
import pytest
import shapely

from navcore import InputError
from navsim.fleet.solo_drive import drive_routes
from planners import Trip
from sumo_import import write_sumo_routes

LADDER = """
    E         F
    A    B    C
"""


@pytest.fixture
def ladder(draw):
    """The road in question runs 100 m north of a street."""
    return lambda tags: draw(LADDER, {"ABC": {}, "EF": tags, "AE": {}, "FC": {}})


@pytest.mark.parametrize(
    ("tags", "north_m", "words"),
    [
        ({"highway": "motorway"}, 90, "is a motorway"),
        ({"highway": "motorway_link"}, 90, "is a motorway"),
        ({"tunnel": "yes"}, 100, "is in a tunnel"),
        ({"hgv": "no"}, 100, "is closed to this trip"),
        ({"maxheight": "3"}, 100, "is closed to this trip"),
        ({"access": "private"}, 64, "is private"),
    ],
)
def test_a_street_is_taken_before_a_nearer_road_of_these_kinds(ladder, tags, north_m, words):
    route = ladder(tags).route("A", (500, north_m), vehicle="truck")
    assert route.length_m == pytest.approx(500, abs=2)
    assert any(f"the road nearest to the goal {words}" in note for note in route.notes)


def test_they_are_taken_if_no_other_is_near_or_the_point_is_on_the_carriageway(ladder):
    assert ladder({"tunnel": "yes"}).length_m("A", (500, 100), snap_m=50) == 600
    assert ladder({"highway": "motorway"}).length_m("A", (500, 100)) == 600
    assert ladder({"access": "private"}).length_m("A", (500, 80)) == 600
    roads = ladder({"tunnel": "yes"})
    moving = Trip(roads.point((500, 100)), roads.point("F"), start_heading_rad=0.0)
    assert roads.router().route(moving).length_m == pytest.approx(500, abs=2)


def test_a_point_by_a_closed_road_is_told_why_it_is_refused(ladder):
    route = ladder({"name": "Quay"}).route("A", (500, 100), avoid="Quay", snap_m=50)
    assert route.status == "invalid"
    assert "as the one beside it is closed" in route.reason


def test_routes_and_matrices_pass_over_a_road_that_leads_nowhere(draw):
    roads = draw(LADDER, {"AB": {}, "BC": {}, "EF": {}})
    assert roads.length_m("A", (700, 80)) == 700
    assert roads.length_m((200, 80), (700, 80)) == 500
    cost = roads.router().matrix([roads.point(place) for place in ("A", (700, 80))]).cost
    assert cost == pytest.approx(np.array([[0, 700], [700, 0]]), abs=2)


def test_a_point_on_a_stub_moves_only_a_short_walk(draw):
    roads = draw("   E\n\nA  B   D\n   F  G", {"AB": {}, "BD": {}, "EF": {"layer": "1"}})
    assert roads.length_m("A", (300, 150)) == 300
    assert roads.length_m("A", (300, 250)) == "unreachable"


def test_the_nearest_place_is_that_of_a_plain_search(draw):
    roads = draw(
        "A   B  C\n  D\nE    F G", {"ABDE": {}, "BC": {}, "DF": {"oneway": "yes"}, "CGFE": {}}
    )
    graph, places = roads.graph, np.random.default_rng(1).uniform(-100, (800, 300), (100, 2))
    lanes = shapely.MultiLineString([graph.lane_shape(i)[:, :2] for i in range(len(graph.lanes))])
    routes = roads.router().routes([roads.trip(place, "A") for place in places])
    for place, route in zip(places, routes, strict=True):
        point = shapely.Point(*graph.frame.to_world(*roads.point(place)))
        assert route.start_snap_m == pytest.approx(lanes.distance(point), abs=1e-6)


def test_turning_round_at_a_stop(draw):
    roads, stops = draw(LADDER, {"ABC": {}, "CFEA": {}}), ("A", (300, 0), (100, 0))
    route, onwards = roads.route(*stops), roads.route(*stops, turn_round=False)
    assert [leg["length_m"] for leg in route.legs] == pytest.approx([300, 200], abs=1)
    assert any("turns round at via point 1" in note for note in route.notes)
    assert np.interp(300, route.path["distance_m"], route.path["speed_mps"]) < 1
    assert onwards.length_m == pytest.approx(2100, abs=2)
    assert any("1.6 km" in note for note in onwards.notes)
    assert not any("round" in n for n in roads.route("A", (300, 0), "C", turn_round=False).notes)


@pytest.mark.parametrize("vehicle", ["sedan", "truck"])
def test_a_route_that_turns_round_can_be_driven(draw, vehicle):
    roads = draw(LADDER, {"ABC": {}, "CFEA": {}})
    router = roads.router(vehicle)
    route = router.route(roads.trip("A", (300, 0), (100, 0)))
    (driven,) = drive_routes(router, [route], "kinematic")
    assert driven.arrived
    assert math.isclose(driven.energy_kj, route.energy_kj, rel_tol=0.1)


def test_sumo_is_given_no_route_that_turns_round(draw, tmp_path):
    roads, stops = draw(LADDER, {"ABC": {}, "CFEA": {}}), ("A", (300, 0), (100, 0))
    path, vehicle = tmp_path / "a.rou.xml", roads.router().vehicle
    with pytest.raises(InputError, match="turn_round=False"):
        write_sumo_routes([roads.route(*stops)], path, roads.graph, vehicle)
    write_sumo_routes([roads.route(*stops, turn_round=False)], path, roads.graph, vehicle)
    assert "<vehicle " in path.read_text()


def test_nobody_turns_round_on_a_one_way_street(draw):
    roads = draw(LADDER, {"ABC": {"oneway": "yes"}, "CFEA": {}})
    assert roads.length_m((50, 0), (300, 0), (100, 0)) == 2250
