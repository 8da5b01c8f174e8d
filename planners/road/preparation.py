"""Finds or builds what one request needs on roads. Each part is keyed on just what it depends on:

| part | is built again for |
| --- | --- |
| `Topology`, the hierarchy | a vehicle that other roads are open to |
| `RoadTables`, `Steepness` | other speeds or surfaces, or another turning radius |
| `Losses` | another vehicle, driver or weather |
| `Weights` and their bounds | any of those, or another objective |

A request also needs the weights of its objective's `RIVALS`. Another payload, charge, closure or
grade limit builds nothing. On a large map the parts are kept in the cache folder, from which the
next process maps them into memory.
"""

import math
from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from navcore.arrays import Bools, Ints
from navcore.io.mapped_cache import mapped
from planners.caching.index_cache import index_owner
from planners.caching.parts import Parts
from planners.profile import Profiler
from planners.requests.options import RouteOptions, vehicle_key
from planners.road.access.closures import RoadAccess
from planners.road.costing.costs import NO_LOSSES, Losses, measure_losses
from planners.road.costing.gauge import DrivenLoad, Gauge
from planners.road.costing.pricing import PLAIN_TARIFFS, Steepness, Tariff, priced, steepness
from planners.road.costing.workspace import Driver
from planners.road.graph.sections import RoadTables, build_tables
from planners.road.hierarchy.contraction import Hierarchy
from planners.road.path.figures import Figures, Memos
from planners.road.path.rivals import RIVALS
from planners.road.search.bounds import (
    NODES_PER_SEARCH,
    SEARCHES_WORTH_BOUNDS,
    contracted_turns,
    with_bounds,
)
from planners.road.search.network import Barriers, Network, Weights, section_costs
from planners.road.search.pathfinder import PathFinder
from planners.road.search.queries import EndPrices
from planners.road.search.topology import Topology, open_roads
from planners.road.snapping.candidates import Snapper
from plant.vehicle import Vehicle

T = TypeVar("T")

LARGE_MAP_POINTS = 200_000
"""From about here on, building a vehicle's parts takes longer than starting the program."""
_USUAL_LOAD_SHARE = 0.3
"""Of the curb mass: what a vehicle without a gross mass is priced with, as its brakes are sized."""
_NOTHING_CLOSED = np.empty(0, np.bool_)


class Preparation:
    """Belongs to one router. Making one costs next to nothing."""

    def __init__(
        self, access: RoadAccess, parts: Parts, vehicle: Vehicle, options: RouteOptions, grip: float
    ) -> None:
        self.graph, self.access, self._parts = access.graph, access, parts
        self._request_parts = Parts()
        """What it shares with its rivals."""
        self._vehicle, self._options, self._grip = vehicle, options, grip
        self._is_large = len(self.graph.points) >= LARGE_MAP_POINTS
        self.terms = access.rulebook.terms(vehicle, options, grip)
        self._tables_key = self.terms.key, vehicle.turning_radius_m
        self._driver_key = *self._tables_key, vehicle_key(vehicle, False), options.speed_mps, grip
        self._price_by(Tariff.of(options, vehicle))

    def _price_by(self, tariff: Tariff) -> None:
        self.tariff, self._own, self._own_searches = tariff, Parts(), 0
        self._weights_key = *(self._driver_key if tariff.is_driven else self._tables_key), tariff
        self._searches = self._parts.get(("searches", *self._weights_key), lambda: [0.0])

    @property
    def topology(self) -> Topology:
        def build() -> Topology:
            roads = partial(open_roads, self.graph, self.terms, self._vehicle)
            return Topology(self.graph, *self._stored("topology", self.terms.access_key, roads))

        return self._parts.get(("topology", self.terms.access_key), build)

    @property
    def roads(self) -> RoadTables:
        graph, key = self.graph, self._tables_key

        def measure() -> RoadTables:
            roads = build_tables(graph, self.topology.turns, self.terms, key[1])
            return roads._replace(lanes=graph.lanes[:0], points=graph.points[:0])

        def build() -> RoadTables:
            roads = self._stored("sections", key, measure)
            return roads._replace(lanes=graph.lanes, points=graph.points)

        return self._parts.get(("sections", key), build)

    def prepare(self) -> None:
        """Build the bounds for the empty vehicle and for the full one, and keep them on disk."""
        for each in (self, *self._rivals):
            each._keep_bounds()

    def _keep_bounds(self) -> None:
        self._searches[0] = math.inf
        for payload_kg in (0.0, self._load_step_kg) if self.tariff.is_driven else (0.0,):
            self._bounded(payload_kg, is_kept=True)

    def finder(self, searches: int = 0) -> PathFinder:
        """For this many more searches. All find the same paths, but those that are built for many
        searches are quicker: first with the vehicle's bounds, then with the request's own."""
        if self._is_large and self._searches[0] < math.inf:
            self._searches[0] = math.inf
            if not self._vehicle.environment.environment_values():  # weather seldom comes twice
                self._keep_bounds()
        self._searches[0] += searches
        self._own_searches += searches
        has_bounds = self._searches[0] >= SEARCHES_WORTH_BOUNDS
        nodes = len(self.topology.turns.arcs.node_edge)
        if self._own_searches >= max(SEARCHES_WORTH_BOUNDS, nodes / NODES_PER_SEARCH):
            return self._own.get(("exact finder",), self._exact_finder)
        return self._plain_finder(has_bounds)

    def rival_finders(self, searches: int) -> list[PathFinder]:
        """For the objectives whose paths may drive better than this one's own."""
        return [rival.finder(searches) for rival in self._rivals]

    @property
    def _rivals(self) -> "list[Preparation]":
        def rival(objective: str) -> Preparation:
            other = copy(self)
            other._price_by(PLAIN_TARIFFS[objective])
            return other

        objectives = RIVALS.get(self._options.objective, ())
        return self._own.get(("rivals",), lambda: list(map(rival, objectives)))

    def bounded_finder(self) -> PathFinder:
        """With the vehicle's bounds, whatever was asked before."""
        return self._plain_finder(True)

    def exact_weights(self) -> Weights:
        """The request's own, with their exact bounds."""
        return self._own.get(("exact finder",), self._exact_finder).network.light

    def figures(self, profiler: Profiler) -> Figures:
        memos = self._parts.get(("memos", *self._driver_key), Memos)
        load = self._vehicle.payload_kg, profiler.style.tobytes()
        return Figures(self.roads, Driver.of(profiler, self.roads), memos, load)

    def gauge(self, payloads_kg: list[float]) -> Gauge:
        """For time and energy at these payloads."""
        around = (self._loads_around(kg)[:2] for kg in payloads_kg)
        loads_kg = sorted({kg for pair in around for kg in pair})
        loads = [DrivenLoad(kg, self._driver(kg), self._losses(kg)) for kg in loads_kg]
        return Gauge(self.roads, loads, minds_room=self._vehicle.is_electric)

    def _plain_finder(self, has_bounds: bool) -> PathFinder:
        return self._own.get(("finder", has_bounds), partial(self._new_finder, has_bounds))

    def _exact_finder(self) -> PathFinder:
        finder, payload_kg = self._plain_finder(False), self._priced_loads()[0]
        arcs, weights = finder.network.arcs, section_costs(finder.network)
        if all(map(np.array_equal, weights[:2], finder.network.light[:2])):
            weights = self._bounded(payload_kg)
        else:
            weights = with_bounds(self._hierarchy, arcs, weights)
        return replace(finder, network=Network(arcs, weights, weights))

    def _new_finder(self, has_bounds: bool) -> PathFinder:
        topology, tariff, (*loads_kg, share) = self.topology, self.tariff, self._priced_loads()
        snapper, edges, turns = self._request_parts.get(("barriers",), self._barriers)
        light, heavy = map(self._bounded if has_bounds else self._weights, loads_kg)
        network = Network(topology.turns.arcs, light, heavy, share, edges, turns)
        less, more = (self._losses(kg) if tariff.is_driven else NO_LOSSES for kg in loads_kg)
        potential_per_m = self._vehicle.weight_n * tariff.per_j
        prices = EndPrices(
            self.roads, self.graph.edges, tariff, less, more, share, edges, potential_per_m
        )
        turn_round = self._options.turn_round
        may_turn = self.graph.format == "osm" if turn_round is None else turn_round
        return PathFinder(topology, snapper, network, prices, may_turn)

    def _barriers(self) -> tuple[Snapper, Barriers, Barriers]:
        """What is closed or too steep: for snapping, on edges, and on turns."""
        topology, steep = self.topology, self._steepness
        closures = self.access.closures(self.terms, topology.turns, self._vehicle, self._options)
        grounds = np.array(steep.grounds.tolist())
        limits = np.array([self._grade_limits(*ground) for ground in grounds[:, :2].tolist()])
        rows = None if (grounds[:, 2:] > limits).any() else 0
        edges, turns = (
            Barriers(_marked(closed, len(grades)), grades[:rows], limits)
            for closed, grades in ((closures.edges, steep.edges), (closures.turns, steep.turns))
        )
        return Snapper(self.graph, topology.snap_index, closures.spans), edges, turns

    def _grade_limits(self, grip: float, rolling: float) -> tuple[float, float]:
        """The steepest climb and descent on a surface. NaN stands for the request's own."""
        vehicle, options = self._vehicle, self._options
        asked = math.inf if options.max_grade is None else options.max_grade
        if options.limits == "none":
            return asked, asked
        ground = self._grip if math.isnan(grip) else grip, None if math.isnan(rolling) else rolling
        own = vehicle.max_climb_grade(*ground), vehicle.max_descent_grade(*ground)
        return min(own[0], asked), min(own[1], asked)

    @property
    def _load_step_kg(self) -> float:
        curb_kg, gross_kg = self._vehicle.curb_mass_kg, self._vehicle.gross_mass_kg
        return _USUAL_LOAD_SHARE * curb_kg if gross_kg is None else gross_kg - curb_kg

    def _loads_around(self, payload_kg: float) -> tuple[float, float, float]:
        """The priced loads below and above a payload, and its share of the way between them."""
        step_kg = self._load_step_kg
        steps, share = divmod(payload_kg / step_kg, 1.0) if payload_kg else (0.0, 0.0)
        return steps * step_kg, (steps + (share > 0)) * step_kg, share

    def _priced_loads(self) -> tuple[float, float, float]:
        return self._loads_around(self._vehicle.payload_kg if self.tariff.is_driven else 0.0)

    def _driver(self, payload_kg: float) -> Driver:
        vehicle = self._vehicle.model_copy(update={"payload_kg": payload_kg, "charge": 0.5})
        profiler = Profiler(vehicle, self._options.speed_mps or math.inf, self._grip)
        return Driver.of(profiler, self.roads)

    def _losses(self, payload_kg: float) -> Losses:
        key = *self._driver_key, payload_kg
        return self._part(
            "losses", key, lambda: measure_losses(self.roads, self._driver(payload_kg))
        )

    def _weights(self, payload_kg: float) -> Weights:
        def build() -> Weights:
            losses = self._losses(payload_kg) if self.tariff.is_driven else NO_LOSSES
            return priced(self.roads, losses, self.tariff)

        return self._part("weights", (*self._weights_key, payload_kg), build)

    def _bounded(self, payload_kg: float, is_kept: bool = False) -> Weights:
        weights, arcs = self._weights(payload_kg), self.topology.turns.arcs
        key = *self._weights_key, payload_kg
        bounds = self._part(
            "bounds", key, lambda: with_bounds(self._hierarchy, arcs, weights).bounds, is_kept
        )
        return weights._replace(bounds=bounds)

    @property
    def _hierarchy(self) -> Hierarchy:
        build = partial(contracted_turns, self.topology.turns.arcs)
        return self._part("hierarchy", self.terms.access_key, build)

    @property
    def _steepness(self) -> Steepness:
        return self._part(
            "grades", self._tables_key, lambda: steepness(self.roads, self.graph.edges)
        )

    def _part(self, kind: str, key: Hashable, build: Callable[[], T], is_kept: bool = False) -> T:
        return self._parts.get((kind, key), partial(self._stored, kind, key, build, is_kept))

    def _stored(self, kind: str, key: Hashable, build: Callable[[], T], is_kept: bool = False) -> T:
        if not (self._is_large or is_kept):
            return build()
        return mapped(kind, repr((self.graph.digest, index_owner.get(), key)), build)


def _marked(rows: Ints, count: int) -> Bools:
    if not len(rows):
        return _NOTHING_CLOSED
    marks = np.zeros(count, np.bool_)
    marks[rows] = True
    return marks
