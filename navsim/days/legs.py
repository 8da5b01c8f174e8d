"""One vehicle's legs between a day's places, on any map: their matrices, and their real routes.

Both are for a battery that always has room, and for a vehicle that is already warm. The solver
fills the battery and warms the vehicle, as only it knows what came before a leg. In a tour, a
vehicle sets off the way that it faces: it turns round in the road, or off road drives a loop.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple, Protocol

import numpy as np

from navcore.arrays import Float32s, Floats, Record, Records
from navcore.jobs import current_job
from navsim.maps.map import Query
from navsim.traffic.fleet.turns.multi_point_turn import (
    SAME_PLACE_M,
    AxlePose,
    MultiPointTurn,
    turn_between,
    turn_figures,
)
from planners.charging.legs import Leg
from planners.matrix import Matrix
from planners.requests.options import RouteOptions
from planners.requests.trips import Coordinates, Point, Trip
from planners.road.path.routes import LazyDetail
from planners.route import Route
from plant.energy.model import warm_up_j
from plant.energy.setup import energy_model, standing_ledger
from plant.vehicle import Vehicle
from terrain.frames.frame import Frame

_ROOMY = {True: {"battery.capacity_kwh": 1e4}, False: {"engine.tank_l": 1e5}}
_KEPT_EVERY_M, _KEPT_EVERY_RAD = 100.0, 0.1
_LIKE_HEADING_RAD = 0.1
"""Off road, a leg is planned once for all headings at its start that round to the same."""


class AnyMap(Protocol):
    """A `Map`, here or on a server."""

    @property
    def frame(self) -> Frame: ...

    def routes(self, query: Query, trips: Sequence[Trip]) -> list[Route]: ...

    def matrix(
        self,
        query: Query,
        origins: Sequence[Point],
        destinations: Sequence[Point] | None = None,
        coordinates: Coordinates = "map",
        metrics: Sequence[str] = (),
        payloads_kg: Sequence[float] = (),
    ) -> Matrix: ...


class LegPoint(Record):
    """In the world frame. Totals run from the start of the leg."""

    x_m: float
    y_m: float
    z_m: float
    time_s: float
    used_kj: float


class DrivenLeg(NamedTuple):
    leg: Leg
    points: Records
    """Enough `LegPoint`s to draw it, with its highest and its lowest charge."""
    goal_snap_m: float
    notes: tuple[str, ...]
    is_on_roads: bool
    poses: tuple[AxlePose, AxlePose]
    """At its two ends."""
    starts_on_road: bool
    turning_s: float = 0.0
    turning_kj: float = 0.0
    """The parts of its time and energy with which it first turns round in the road."""


class Figures(NamedTuple):
    """Matrices in single precision, [origins, destinations]; energy has one for each load."""

    time_s: Float32s
    length_m: Float32s
    energy_kj: Float32s


LegKey = tuple[int, int, float]
"""The origin, the destination, and the goods on board in kg."""


class LegPlanner:
    """`points` are in map coordinates. `headings_rad` are those of the places that have one."""

    def __init__(
        self,
        map_: AnyMap,
        vehicle: Vehicle,
        options: RouteOptions,
        points: Sequence[Point],
        congestion: float = 1.0,
        headings_rad: Mapping[int, float | None] | None = None,
    ) -> None:
        self.map, self.vehicle, self.points = map_, vehicle, points
        self._congestion, self._headings_rad = congestion, headings_rad or {}
        roomy = {**_ROOMY[vehicle.is_electric], "charge": 0.5, "environment.battery_health": None}
        self._roomy = vehicle.with_values(roomy, vehicle.name)
        self._options = options.with_values({"charge": None, "reserve": 0, "battery_health": None})
        model = energy_model(vehicle)
        self._train = model.train
        self.running_kw = float(standing_ledger(model, 1.0).source_j) / 1000
        """What it draws at rest while it is switched on, as in a queue."""
        self.climate_kw = float(model.train.climate_w) / 1000
        self.warm_up_kj = float(model.train.warm_up_j) / 1000
        self.driven: dict[LegKey, DrivenLeg | None] = {}
        self._onward: dict[tuple[LegKey, Hashable], DrivenLeg | None] = {}
        """The legs that begin otherwise than their free routes: by the turn, or the heading."""
        self._busy_s = 0.0

    @property
    def seconds_a_leg(self) -> float:
        """How long its routes have taken to plan."""
        return self._busy_s / max(len(self.driven), 1)

    @cached_property
    def fastest(self) -> "LegPlanner":
        """For the same vehicle and places."""
        options = self._options.with_values({"objective": "time", "time_weight_kw": 0})
        return LegPlanner(self.map, self.vehicle, options, self.points, self._congestion)

    def figures(
        self, origins: Sequence[Point], destinations: Sequence[Point], loads_kg: Sequence[float]
    ) -> Figures:
        """Along the paths of the heaviest load or, where that has none, of the lightest."""
        found = self._figures(origins, destinations, loads_kg, loads_kg[-1])
        if len(loads_kg) > 1 and (is_closed := np.isinf(found.time_s)).any():
            light = self._figures(origins, destinations, loads_kg, loads_kg[0])
            for table, other in zip(found, light, strict=True):
                np.copyto(table, other, where=is_closed)
        return found

    def drive(self, keys: Sequence[LegKey]) -> list[DrivenLeg | None]:
        """Real routes with the true load; None where there is none."""
        new = [key for key in dict.fromkeys(keys) if key not in self.driven]
        started_s = time.perf_counter()
        for key, route in self.routes(new):
            self.driven[key] = self._driven(route) if route.ok else None
            current_job().check()
        self._busy_s += time.perf_counter() - started_s
        return [self.driven[key] for key in keys]

    def drive_tour(self, keys: Sequence[LegKey]) -> list[DrivenLeg | None]:
        """As `drive`, for legs that follow one another. Each begins as the one before has ended."""
        legs, standing = list[DrivenLeg | None](), None
        for key, driven in zip(keys, self.drive(keys), strict=True):
            if driven is None:
                standing = None
            elif driven.leg.length_m >= SAME_PLACE_M:
                driven = self._from_pose(key, driven, standing) if standing else driven
                standing = driven.poses[1]
            legs.append(driven)
        return legs

    def _from_pose(self, key: LegKey, free: DrivenLeg, standing: AxlePose) -> DrivenLeg:
        start: Hashable = round(standing.heading_rad / _LIKE_HEADING_RAD)
        build: Callable[[], DrivenLeg | None] = partial(self._looping, key, standing)
        if free.starts_on_road:
            start = turn = turn_between(self.vehicle, standing, free.poses[0], left_hand=False)
            if turn is None:
                return free
            build = partial(self._after_turn, key[2], free, turn)
        if (key, start) not in self._onward:
            self._onward[key, start] = build()
        return self._onward[key, start] or free

    def _after_turn(self, load_kg: float, free: DrivenLeg, turn: MultiPointTurn) -> DrivenLeg:
        laden = self._roomy.with_payload(self._payload_kg(load_kg))
        time_s, length_m, energy_kj = turn_figures(turn, laden, energy_model(laden))
        points = np.concatenate([free.points[:1], free.points], dtype=free.points.dtype)
        points["time_s"][1:] += time_s
        points["used_kj"][1:] += energy_kj
        leg = free.leg.after(time_s, length_m, energy_kj)
        return free._replace(leg=leg, points=points, turning_s=time_s, turning_kj=energy_kj)

    def _looping(self, key: LegKey, standing: AxlePose) -> DrivenLeg | None:
        """Off road. None if there is no room to turn forwards: the vehicle then backs out."""
        x, y = self.map.frame.to_map(standing.place.real, standing.place.imag)
        trip = Trip((float(x), float(y)), self.points[key[1]], (), standing.heading_rad)
        query = self._query(key[2])
        query.paths = True
        [route] = self.map.routes(query, [trip])
        return self._driven(route) if route.ok else None

    def routes(self, keys: Sequence[LegKey], steps: bool = False) -> Iterator[tuple[LegKey, Route]]:
        """In any order. They still have their warming up, and no congestion."""
        by_load: dict[float, list[LegKey]] = defaultdict(list)
        for key in keys:
            by_load[key[2]].append(key)
        for load_kg, own in by_load.items():
            query = self._query(load_kg)
            query.paths, query.steps = True, steps
            trips = [self._trip(origin, destination) for origin, destination, _ in own]
            yield from zip(own, self.map.routes(query, trips), strict=True)

    def used_kj(self, time_s: Floats, energy_kj: Floats) -> Floats:
        """A single route's energy by a time, as a leg's."""
        with np.errstate(invalid="ignore"):
            queueing_kj = (self._congestion - 1) * self.running_kw * time_s
            return energy_kj - warm_up_j(self._train, time_s) / 1000 + queueing_kj

    def _trip(self, origin: int, destination: int) -> Trip:
        leaving, arriving = map(self._headings_rad.get, (origin, destination))
        return Trip(self.points[origin], self.points[destination], (), leaving, arriving)

    def _query(self, load_kg: float) -> Query:
        return Query(self._roomy, self._options, payload_kg=self._payload_kg(load_kg))

    def _payload_kg(self, load_kg: float) -> float:
        """Sums of loads may stray past either end by a rounding error."""
        vehicle = self.vehicle
        most_kg = (vehicle.gross_mass_kg or np.inf) - vehicle.curb_mass_kg
        return min(vehicle.payload_kg + max(load_kg, 0.0), most_kg)

    def _figures(
        self,
        origins: Sequence[Point],
        destinations: Sequence[Point],
        loads_kg: Sequence[float],
        path_load_kg: float,
    ) -> Figures:
        payloads_kg = list(map(self._payload_kg, loads_kg))
        query, metrics = self._query(path_load_kg), ("time", "distance")
        matrix = self.map.matrix(query, origins, destinations, "map", metrics, payloads_kg)
        assert matrix.time_s is not None
        energy_kj = [self.used_kj(matrix.time_s, matrix.energy_at(kg)) for kg in payloads_kg]
        tables = self._congestion * matrix.time_s, matrix.length_m, energy_kj
        return Figures(*(np.array(table, np.float32) for table in tables))

    def _driven(self, route: Route) -> DrivenLeg:
        path = route.path
        time_s, energy_kj = path_totals(route)
        used_kj = self.used_kj(time_s, energy_kj)
        marks = path["distance_m"] // _KEPT_EVERY_M, path["heading_rad"] // _KEPT_EVERY_RAD
        is_kept = np.append(np.diff(marks).any(axis=0), True)
        is_kept[[0, int(used_kj.argmax()), int(used_kj.argmin())]] = True
        points = LegPoint.zeros(int(is_kept.sum()))
        for name in ("x_m", "y_m", "z_m"):
            points[name] = path[name][is_kept]
        points["time_s"], points["used_kj"] = self._congestion * time_s[is_kept], used_kj[is_kept]
        leg = Leg.along(self._congestion * route.time_s, route.length_m, used_kj)
        on_road = path["on_road"] & bool(route.ways)  # a raster's tracks have no lanes
        ends = _end_poses(route), bool(on_road[0])
        return DrivenLeg(leg, points, route.goal_snap_m, route.notes, bool(on_road.all()), *ends)


def _end_poses(route: Route) -> tuple[AxlePose, AxlePose]:
    """On roads those of the lanes, from which the smoothed path may differ at a corner."""
    ends: np.ndarray = route.path[["x_m", "y_m", "heading_rad"]][[0, -1]]
    ends = route.detail.end_poses if isinstance(route.detail, LazyDetail) else ends
    first, last = (
        AxlePose(complex(x_m, y_m), heading_rad) for x_m, y_m, heading_rad in ends.tolist()
    )
    return first, last


def path_totals(route: Route) -> tuple[Floats, Floats]:
    """Time and energy at each point of its path, which end at the route's own totals."""
    columns, along_m = route.course().columns, route.path["distance_m"]
    time_s, energy_kj = (
        np.interp(along_m, columns["length_m"], columns[name]) for name in ("time_s", "energy_kj")
    )
    return np.maximum.accumulate(time_s), energy_kj


def charges_along(used_kj: Floats, charge: float, capacity_kj: float) -> Floats:
    """From this charge, in a battery that recovers nothing while it is full."""
    charges = charge - used_kj / capacity_kj
    return charges - np.maximum.accumulate(np.maximum(charges - 1, 0.0))
