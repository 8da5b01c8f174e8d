"""Directions."""

import pickle

import numpy as np
import pytest

from planners import RoadRouter, RouteOptions
from sumo_import import open_network
from tests.planners.road.trips import random_trips


def told(route):
    return [step["instruction"] for step in route.steps]


def test_turns_names_and_figures(draw):
    picture = """
           G
        H  D  E

        A  B  C
           F
    """
    names = {"AB": "Low Road", "BC": "Quay", "FBD": "Mill Lane", "HDE": "Top Road"}
    roads = draw(picture, {way: {"name": name} for way, name in names.items()})
    route = roads.route(*"AE")
    assert told(route) == [
        "Head east on Low Road",
        "Turn left onto Mill Lane",
        "At the end of the road turn right onto Top Road",
        "Arrive at the goal",
    ]
    assert [step["length_m"] for step in route.steps] == pytest.approx([300, 200, 300, 0], abs=1)
    turn = route.steps[1]
    assert (turn["name"], turn["type"], turn["modifier"]) == ("Mill Lane", "turn", "left")
    assert (turn["bearing_before_deg"], turn["bearing_after_deg"]) == (90, 0)
    assert (turn["x"], turn["y"]) == pytest.approx(roads.point("B"), abs=3e-5)
    assert told(roads.route(*"AC"))[1] == "Continue onto Quay"
    assert told(roads.route(*"FD")) == ["Head north on Mill Lane", "Arrive at the goal"]
    assert pickle.loads(pickle.dumps(route)).steps == route.steps


def test_a_main_road_that_bends_needs_no_word(draw):
    main = {"highway": "primary", "name": "Main", "ref": "N 1"}
    roads = draw("   D\n\nA  B  C", {"ABD": main, "BC": {}})
    assert told(roads.route(*"AD")) == ["Head east on Main (N 1)", "Arrive at the goal"]
    assert told(roads.route(*"AC"))[1] == "Go straight on"


@pytest.mark.parametrize(("goal", "exit"), [("S", "1st"), ("E", "2nd"), ("N", "3rd")])
def test_a_roundabout_counts_its_exits(draw, goal, exit):
    picture = """
           N
           d
        W a c E
           b
           S
    """
    arms = {way: {"name": way[1]} for way in ("aW", "bS", "cE", "dN")}
    route = draw(picture, {"abcda": {"junction": "roundabout"}, **arms}).route("W", goal)
    assert told(route)[1:3] == [
        f"At the roundabout take the {exit} exit onto {goal}",
        f"Leave the roundabout onto {goal}",
    ]


def test_slip_roads_and_forks(draw):
    picture = """
                                 H
        A     B     C     D
        E  F           G         I
    """
    slip = {"highway": "motorway_link", "oneway": "yes"}
    ways = {
        "ABCD": {"highway": "motorway", "ref": "A 1"},
        "DH": {"highway": "motorway", "ref": "A 2"},
        "DI": {"highway": "motorway", "ref": "A 3"},
        **{"EFG": {"name": "Old Road"}, "FB": slip, "CG": slip},
    }
    roads = draw(picture, ways)
    assert told(roads.route(*"EH"))[1:-1] == [
        "Take the slip road on the left",
        "Merge onto A 1",
        "Keep left onto A 2",
    ]
    assert told(roads.route(*"AI"))[1:-1] == ["Keep right onto A 3"]
    assert told(roads.route(*"AG"))[1:-1] == ["Take the exit on the right"]


def test_each_leg_departs_and_arrives(draw):
    route = draw("A     B", {"AB": {"name": "Quay"}}).route("A", (200, 0), (400, 0), (100, 0))
    assert told(route) == [
        "Head east on Quay",
        "Arrive at via point 1",
        "Head east on Quay",
        "Arrive at via point 2",
        "Turn round and head west on Quay",
        "Arrive at the goal",
    ]
    for number, leg in enumerate(route.legs, start=1):
        own = [step for step in route.steps if step["leg"] == number]
        assert {name: sum(step[name] for step in own) for name in leg} == pytest.approx(leg)


@pytest.mark.filterwarnings("ignore:.*not used")
@pytest.mark.parametrize(
    "name", ["terrain/andorra.osm.pbf", "sumo/monaco_srtm_z/monaco_srtm.net.xml.gz"]
)
def test_steps_add_up_and_lie_on_the_path(shared_data, name):
    router = RoadRouter(open_network(shared_data / name), "sedan", RouteOptions(objective="time"))
    routes = [route for route in router.routes(random_trips(router, 6)) if route.ok]
    assert len(routes) >= 4
    for route in routes:
        steps, path = route.steps, route.path
        for figure in ("length_m", "time_s", "energy_kj"):
            assert sum(step[figure] for step in steps) == pytest.approx(getattr(route, figure))
        for step in steps:
            there = [np.interp(step["from_m"], path["distance_m"], path[c]) for c in ("x_m", "y_m")]
            assert np.hypot(*np.subtract(route.frame.to_world(step["x"], step["y"]), there)) < 12
