"""The arrays of a traffic simulation, which the stepping and the routing share."""

import math

import numpy as np

from navcore.arrays import Int32s, Ints, aligned_zeros
from navcore.errors import warn
from navsim.traffic.demand import Demand, VehicleType
from navsim.traffic.options import TrafficOptions
from navsim.traffic.rules.lanes.choice import LaneChoice, RouteEdge
from navsim.traffic.rules.records import NONE, JunctionVisit, RunState, Sim, TrackTotals, TripTables
from navsim.traffic.rules.room import BodySweep, Outline
from navsim.traffic.rules.stops import ParkingSpace, ScheduledStop
from navsim.traffic.setup.departures import draw_departures
from navsim.traffic.setup.tables import (
    apply_options,
    make_cars,
    make_drivers,
    make_ledgers,
    make_trips,
)
from navsim.traffic.setup.tracks import build_tracks
from navsim.traffic.setup.zones import ZoneTable
from plant.vehicle import load_vehicle
from roadnet.graph import LaneGraph


class TrafficState:
    """`sim` is replaced whenever one of its arrays grows, so do not keep it."""

    def __init__(
        self,
        graph: LaneGraph,
        demand: Demand,
        options: TrafficOptions,
        dt_s: float,
        seed: int,
        begin_s: float,
        end_s: float,
    ) -> None:
        self.graph, self.options = graph, options
        self.dt_s, self.seed, self.begin_s = dt_s, seed, begin_s
        self.departures = draw_departures(demand, seed, begin_s, end_s, options.scale)
        self.roads = build_tracks(graph)
        self.sim, self.tables = self._build_tables(demand)
        self.due_s = self.tables.trips["due_s"].copy()
        self.barriers: dict[int, int] = {}
        """By lane of an edge or turn that is closed for now: the classes that may still enter."""

    @property
    def active(self) -> Int32s:
        """The cars that have departed and not arrived."""
        return self.sim.active[: self.sim.run["active_count"][0]]

    @property
    def queued(self) -> Int32s:
        """The cars that are due but off the road."""
        return self.tables.queue[: self.sim.run["queue_count"][0]]

    def cover(self, junctions: Ints) -> None:
        """Have the conflict zones of these ready."""
        self._zones.cover(junctions)
        if self.sim.zones is not self._zones.zones:
            self.sim = self.sim._replace(zones=self._zones.zones, zone_others=self._zones.others)

    def bound_edges(self, car: int) -> list[int]:
        """The start of a driving car's route that it is too late to change."""
        row, visits = self.sim.cars[car], self.sim.visits
        count, visit = 1, row["visit"]
        while visit != NONE and visits["ticket"][visit].any():
            count, visit = count + 1, visits["next"][visit]
        return self.sim.legs["edge"][row["leg"] : row["leg"] + count].tolist()

    def _build_tables(self, demand: Demand) -> tuple[Sim, TripTables]:
        graph, roads, count = self.graph, self.roads, len(self.departures)
        kinds = {id(kind): kind for journey in demand.journeys for kind in journey.types.items}
        types = [*kinds.values(), VehicleType("external", load_vehicle("sedan"))]
        drivers, models, limits = make_drivers(types, graph, roads, self.dt_s, self.options)
        others = [kind for kind in kinds.values() if kind.reaction_s == 0]  # than those of a fleet
        for kind in [kind for kind in others if kind.headway_s < self.dt_s][:1]:
            warn(
                f"type '{kind.name[:80]}' has a tau of {kind.headway_s:g} s, but no driver follows "
                f"closer than a tick, {self.dt_s:g} s; shorten the step-length"
            )
        self.carriers = [kind.vehicle.carrier for kind in types]
        """By driver."""
        run = RunState.zeros(1)
        run["time_s"], run["dt_s"], run["seed"] = self.begin_s, self.dt_s, self.seed
        run["kerb_side"], run["free_visit"] = 1.0 if graph.left_hand else -1.0, NONE
        apply_options(run, self.options)
        run["least_teleport_s"] = min(kind.teleport_after_s or math.inf for kind in types)
        cars = make_cars(self.departures, types, drivers)
        self._zones = ZoneTable(graph, roads, types)
        if not cars["has_plant"].all():  # many short routes are quicker covered all at once
            self._zones.cover(np.arange(len(graph.junctions)))
        sim = Sim(
            run=run,
            tracks=roads.tracks,
            zones=self._zones.zones,
            zone_others=self._zones.others,
            ticket_counts=np.zeros(len(roads.tracks), np.int32),
            class_speeds_mps=limits,
            drivers=drivers,
            cars=cars,
            visits=JunctionVisit.zeros(0),
            legs=RouteEdge.zeros(0),
            choices=LaneChoice.zeros(0),
            scheduled_stops=ScheduledStop.zeros(0),
            spaces=ParkingSpace.zeros(0),
            accel_profiles=np.array([p for t in types for p in t.accel_profile], float).reshape(
                -1, 2
            ),
            active=np.zeros(count, np.int32),
            points=roads.points,
            sweeps=BodySweep.zeros(0),
            outlines=Outline.zeros((0, 0)),
        )
        tables = TripTables(
            points=roads.points,
            trips=make_trips(self.departures),
            ledgers=make_ledgers(cars, types, drivers, models),
            models=models,
            track_totals=aligned_zeros(len(roads.tracks), TrackTotals.dtype),
            queue=np.zeros(count, np.int32),
        )
        return sim, tables
