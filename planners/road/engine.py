"""What a road router builds once, and the searches from spots to spots on it."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TypeVar

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Records
from navcore.errors import InputError
from navcore.jobs import current_job
from navcore.kernels.threads import map_items
from planners.options import RouteOptions
from planners.profile import Profiler
from planners.road.costing.costs import measure_efforts, price
from planners.road.costing.traversal import Driver, Passage, new_driver
from planners.road.graph.sections import build_roads
from planners.road.graph.turns import build_turn_graph
from planners.road.path.waypoints import Course, course_waypoints
from planners.road.search.astar import Workspace, new_workspace, weighted
from planners.road.search.queries import (
    Pricing,
    Searcher,
    SpotSets,
    Way,
    drive_ways,
    fill_costs,
    find_ways,
    new_searcher,
)
from planners.road.snapping.candidates import Snapper, first_spots
from plant.constants import ROAD_GRIP
from plant.vehicle import Vehicle
from roadnet.classes import class_mask
from roadnet.graph import LaneGraph
from roadnet.streets import lane_ends

T = TypeVar("T")

_TURNS_PER_TRIP = 128
"""Room that a batch starts with; it carries on in a new buffer if the routes are longer."""
_ROWS_PER_TASK = 32


class RoadModel:
    """One vehicle on one network, whatever the objective."""

    def __init__(self, graph: LaneGraph, vehicle: Vehicle, options: RouteOptions) -> None:
        self.graph, self.vehicle, self.grip = graph, vehicle, options.grip or ROAD_GRIP
        vehicle_class = class_mask(vehicle.road_class)
        edges = graph.edges
        too_big = (edges["max_mass_kg"] < vehicle.mass_kg) | (
            edges["max_height_m"] < vehicle.height_m
        )
        tracks = np.array(graph.edge_types, object) == "highway.track"
        self.turns = build_turn_graph(graph, vehicle_class, too_big, tracks & vehicle.off_road)
        if not len(self.turns.node_edge):
            raise InputError(
                f"{graph.source}: no road admits '{vehicle.name}', whose class is "
                f"'{vehicle.road_class}'; choose another vehicle, or change its road_class"
            )
        self.turn_links = graph.links[self.turns.turn_link]
        self.roads = build_roads(graph, self.turns, vehicle_class, vehicle)
        self.profiler = Profiler(vehicle, options.speed_mps or math.inf, self.grip)
        self.efforts = measure_efforts(self.roads, self.turns, self.profiler)
        self.snapper = Snapper(graph, self.turns, self.roads, vehicle_class)
        self.edge_ids = np.array(graph.edge_ids, object)
        self._drivers: list[Driver] = []

    def waypoints(self, course: Course) -> Records:
        return course_waypoints(self.roads, self.turn_links, course)

    def totals(self, starts: Records, goals: Records, ways: Records, turns: Ints) -> Records:
        """A `Passage` for each way, driven from rest to rest."""
        totals, limits_mps = Passage.zeros(len(ways)), np.empty(2 * ways["turn_count"].max())
        model, style = self.profiler.model, self.profiler.style
        with _borrowed(self._drivers, lambda: new_driver(self.roads, model, style)) as driver:
            drive_ways(self.roads, driver, limits_mps, (starts, goals), ways, turns, totals)
        return totals


class Engine:
    """A model with the costs of one objective."""

    def __init__(self, model: RoadModel, options: RouteOptions) -> None:
        self.model = model
        self.costs = costs = price(
            model.graph, model.turns, model.efforts, model.vehicle, options, model.grip
        )
        self.plain = self.network = weighted(model.turns, costs.edges, costs.turns)
        totals = costs.tallies[lane_ends(model.graph)[1][model.turns.edge_lane]]
        self.pricing = Pricing(totals, costs.potential_per_m)
        self._spaces: list[Workspace] = []

    @property
    def is_prepared(self) -> bool:
        return self.network.bounds.shape[1] > 0

    def prepare(self, cached: bool) -> None:
        from planners.road.search.landmarks import with_cached_landmarks, with_landmarks

        self.network = (with_cached_landmarks if cached else with_landmarks)(self.plain)

    @cached_property
    def core_lanes(self) -> Bools:
        """Marks the lanes of the largest part of the network within which all trips succeed."""
        from planners.road.search.landmarks import arc_matrix, core_nodes

        model = self.model
        core = model.turns.node_edge[core_nodes(arc_matrix(self.network))]
        return model.snapper.usable & np.isin(model.graph.lanes["edge"], core)

    def spots(
        self,
        xy_m: Floats,
        is_start: bool,
        within_m: float,
        either_way: bool = False,
        usable: Bools | None = None,
    ) -> SpotSets:
        spots = self.model.snapper.spots(
            xy_m, self.costs.tallies, is_start, within_m, either_way, usable
        )
        return SpotSets(spots, first_spots(spots, len(xy_m)))

    def ways(self, starts: SpotSets, goals: SpotSets) -> tuple[Records, Ints]:
        """A `Way` for each pair of spot sets, and the turns of all of them."""
        ways, found, done = Way.zeros(len(starts.first) - 1), [np.empty(0, np.int64)], 0
        network, job = self.network, current_job()
        with self._searcher(starts, goals) as searcher:
            while done < len(ways):
                turns = np.empty(len(network.bounds) + _TURNS_PER_TRIP * len(ways), np.int64)
                sources, targets = (SpotSets(s.spots, s.first[done:]) for s in (starts, goals))
                count = find_ways(
                    network, self.pricing, searcher, sources, targets, ways[done:], turns, job.flag
                )
                job.check()
                new = ways[done : done + count]
                new["first_turn"] += sum(map(len, found))
                found.append(turns[: new["turn_count"].sum()])
                done += count
        return ways, np.concatenate(found)

    def course(self, starts: Records, goals: Records) -> tuple[float, Course | None]:
        """The cheapest way from any of some spots to any of others."""
        (way,), turns = self.ways(as_one_set(starts), as_one_set(goals))
        if way["cost"] == math.inf:
            return math.inf, None
        return float(way["cost"]), Course(starts[way["start"]], turns, goals[way["goal"]])

    def matrix(self, starts: SpotSets, goals: SpotSets) -> Floats:
        costs = np.empty((len(starts.first) - 1, len(goals.first) - 1))

        def fill(row: int) -> None:
            own, rows = (
                SpotSets(starts.spots, starts.first[row:]),
                costs[row : row + _ROWS_PER_TASK],
            )
            with self._searcher(starts) as searcher:
                fill_costs(self.plain, self.pricing, searcher, own, goals, rows, current_job().flag)

        tasks = range(0, len(costs), _ROWS_PER_TASK)
        map_items(fill, tasks, "Filling the matrix" if len(tasks) > 1 else "")
        return costs

    @contextmanager
    def _searcher(self, *sets: SpotSets) -> Iterator[Searcher]:
        most = max(int(np.diff(each.first).max(initial=0)) for each in sets)
        with _borrowed(self._spaces, lambda: new_workspace(self.network)) as space:
            yield new_searcher(space, most)


def as_one_set(spots: Records) -> SpotSets:
    return SpotSets(spots, np.array([0, len(spots)]))


@contextmanager
def _borrowed(pool: list[T], make: Callable[[], T]) -> Iterator[T]:
    """Scratch space that one thread has at a time."""
    try:
        item = pool.pop()
    except IndexError:
        item = make()
    try:
        yield item
    finally:
        pool.append(item)
