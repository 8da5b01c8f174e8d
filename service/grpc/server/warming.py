"""Does each kind of work once on tiny inputs, so that no client's call waits for the compiler."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from navcore.errors import collect_warnings
from navsim.crowd import Crowd, Mission
from navsim.crowd.setup.missions import Obstacle
from navsim.loading import open_episode
from navsim.maps.map import Map, Query
from planners.charging.legs import Legs
from planners.charging.tour import ServiceVisit
from planners.dispatch.problem import Group, Job, Problem
from planners.dispatch.solver import solve
from planners.requests.trips import Trip
from plant.records import PLANT_KINDS
from roadnet.formats import open_network
from roadnet.heights.draping import drape
from terrain.heights import Terrain

SAMPLES = Path(__file__).parent / "samples"
TRIP = Trip((10, 40), (70, 40))


def warm_kernels() -> None:
    with collect_warnings():
        hill = _hill()
        _warm_routing(Map(hill))
        _warm_routing(Map(hill, drape(open_network(SAMPLES / "road.net.xml"), hill)))
        for plant in PLANT_KINDS:
            Map(hill).route(Query(), TRIP, plant)
        _warm_off_road(hill)
        _warm_dispatch()
        open_episode(
            SAMPLES / "traffic.sumocfg", duration_s=10, values={"fleet": "fleet.yaml"}
        ).run()
        for plant in ("scripted", "kinematic"):
            open_episode(SAMPLES / "scenario.xosc", duration_s=1, plant=plant).run()


def _hill() -> Terrain:
    north_m, east_m = np.ogrid[-40:40, -40:40]
    heights_m = 2 * np.exp(-(east_m**2 + north_m**2) / 300)
    heights_m[0, 0] = np.nan
    return Terrain.from_array(heights_m)


def _warm_off_road(hill: Terrain) -> None:
    about_turn = replace(TRIP, start_heading_rad=math.pi, goal_heading_rad=math.pi)
    Map(hill).route(Query(limits="heading"), about_turn)
    oncoming = Mission(Trip(TRIP.goal, TRIP.start), plant="full", direct=True)
    rock = Obstacle(shapely.box(38, 38, 42, 42))
    sensing = {"sensing.enabled": True}
    Crowd(hill, [Mission(TRIP), oncoming], sensing, obstacles=[rock], duration_s=40).run()
    Crowd(hill, [TRIP, Trip((10, 43), (70, 43))], duration_s=1).run()  # all kinematic, and abreast


def _warm_dispatch() -> None:
    legs = Legs([[0, 1], [1, 0]], [[0, 1], [1, 0]])
    solve(Problem([Group(["van"], legs, 0, 0)], [Job("job", ServiceVisit(1))]), iterations=1)


def _warm_routing(map_: Map) -> None:
    for objective in ("energy", "time", "distance", "climb"):
        query = Query(objective=objective)
        map_.route(query, TRIP, "kinematic")
        map_.matrix(query, [TRIP.start], [TRIP.goal])
        map_.reach(query, TRIP.start, 20.0, round_trip=True)
