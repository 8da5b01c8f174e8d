"""The travel times that drivers route by, and who is routed when, against SUMO."""

import numpy as np
import pytest
from lxml import etree

from navsim import open_episode
from navsim.traffic.routing.travel_times import TravelTimes
from roadnet.classes import CLASS_BITS
from tests.navsim.traffic.sketches import configure, draw, own_trips, run_tool, sumos_trips
from tests.navsim.traffic.test_capacities import random_trips
from tests.navsim.traffic.town import STEADY

pytestmark = pytest.mark.usefixtures("sumo_home")


def two_ways(folder, lanes=1):
    """From B to E directly by C, or 100 m longer by D."""
    nodes = {
        "A": (-600, 0),
        "B": (0, 0),
        "C": (100, 0),
        "D": (100, 110),
        "E": (200, 0),
        "F": (300, 0),
    }
    edges = dict.fromkeys(("AB", "BD", "DE", "CE", "EF"), "") | {"BC": f'numLanes="{lanes}"'}
    draw(folder, nodes, edges)


def blocker(until_s):
    stop = f'<stop lane="BC_0" endPos="50" until="{until_s}"/>'
    return f'<trip id="blocker" depart="0" from="BC" to="BC" departPos="stop">{stop}</trip>'


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights.minor-penalty": 9, "weights.turnaround-penalty": 0},
        {"weights.priority-factor": 2},
    ],
    ids=["usual", "penalties", "main roads"],
)
def test_an_empty_town_is_crossed_by_sumos_routes(tmp_path, options):
    town = "--rand --rand.iterations 60 --seed 5 --random-priority --default.priority 4 --tls.guess"
    run_tool("netgenerate", *town.split(), "-o", tmp_path / "sketch.net.xml")
    options = options | {"device.rerouting.adaptation-interval": 0}
    config = configure(tmp_path, STEADY + random_trips(tmp_path, 150, 600), 2000, options)
    ours, theirs = own_trips(config), sumos_trips(config)
    assert len(ours) == len(theirs) == 150
    assert [name for name in ours if abs(ours[name][1] - theirs[name][1]) > 1] == []


@pytest.mark.parametrize("lanes", [1, 2])
def test_an_edge_is_as_slow_as_in_sumo_during_a_blockage_and_after_it(tmp_path, lanes):
    """On two lanes, the free one counts as a vehicle at its limit."""
    two_ways(tmp_path, lanes)
    slow = '<vType id="slow" maxSpeed="0.5" sigma="0"/>'
    crawler = '<trip id="crawler" type="slow" depart="0" from="BC" to="BC" departPos="60"/>'
    config = configure(tmp_path, STEADY + slow + blocker(150) + crawler, 400)
    sumos_trips(config, 1, "--device.rerouting.output", tmp_path / "times.xml")
    theirs = [
        float(e.get("traveltime"))
        for e in etree.parse(tmp_path / "times.xml").iterfind("*/edge[@id='BC']")
    ]
    episode = open_episode(config)
    episode.reset()
    traffic, lane = episode.traffic, episode.graph.lane_index["BC_0"]
    times, ours = TravelTimes(traffic.state), []
    for _ in theirs:
        times.sample(traffic.time_s)
        ours.append(times.of_lanes_s(CLASS_BITS["passenger"], 50.0, 0, False)[lane])
        traffic.step()
    assert max(theirs) > 1.15 * theirs[-1]
    assert ours[20::20] == pytest.approx(theirs[20::20], rel=0.15 / lanes**2)


@pytest.mark.parametrize(
    ("options", "param", "goes_round"),
    [
        ({}, None, False),
        ({"device.rerouting.period": 20}, None, True),
        ({"device.rerouting.period": 20, "device.rerouting.probability": 0}, None, False),
        ({"device.rerouting.period": 20, "device.rerouting.adaptation-weight": 1}, None, False),
        (
            {"device.rerouting.period": 20, "device.rerouting.probability": 0},
            ("has.rerouting.device", "true"),
            True,
        ),
        ({}, ("device.rerouting.period", 20), True),
    ],
)
def test_who_goes_round_a_blockage_that_it_learns_of_on_its_way(
    tmp_path, options, param, goes_round
):
    two_ways(tmp_path)
    own = '<param key="{}" value="{}"/>'.format(*param) if param else ""
    demand = f'{STEADY}{blocker(200)}<trip id="a" depart="0" from="AB" to="EF">{own}</trip>'
    if "device.rerouting.adaptation-weight" not in options:
        options = options | {"device.rerouting.adaptation-steps": 20}
    config = configure(tmp_path, demand, 400, options)
    (own_s, own_m), (_, their_m) = own_trips(config)["a"], sumos_trips(config)["a"]
    assert own_m == pytest.approx(their_m, abs=1)
    assert (own_s < 150) == goes_round


def test_drivers_who_misjudge_the_times_spread_over_both_ways(tmp_path):
    two_ways(tmp_path)
    demand = f'{STEADY}<flow id="f" from="AB" to="EF" end="400" period="5"/>'
    for factor, ways in ((1, 1), (20, 2)):
        config = configure(tmp_path, demand, 600, {"weights.random-factor": factor})
        assert len({round(length_m, -1) for _, length_m in own_trips(config).values()}) == ways


def test_a_new_route_keeps_the_junction_that_the_car_is_crossing_however_jammed(tmp_path):
    run_tool("netgenerate", "--grid", "--grid.number", 3, "-o", tmp_path / "sketch.net.xml")
    demand = f'{STEADY}<trip id="a" depart="0" from="A1B1" to="C1C2"/>'
    episode = open_episode(configure(tmp_path, demand, 100))
    episode.reset()
    traffic, graph = episode.traffic, episode.graph
    while (track := traffic.sim.cars["track"][0]) < len(graph.lanes):
        episode.step()
    jammed = graph.lanes["edge"][np.flatnonzero(traffic.roads.lane_track == track)]
    waypoints = traffic.routes.onward(0, graph.edge_index["C1C2"])
    edges = traffic.routing.fastest({0: waypoints}, avoided=jammed.tolist())[0]
    assert [graph.edge_ids[edge] for edge in edges] == ["A1B1", "B1C1", "C1C2"]
