"""Fits each fleet vehicle's planned route to its car: its speeds, and its line in tight turns.

Distances are the route's, which are those of the rear axle.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Record, Records
from navcore.kernels.jit import inline, kernel
from navsim.traffic.rules.lanes.choice import RouteEdge
from navsim.traffic.rules.records import NONE, STOP_MARGIN_M, Car, Sim, Track
from navsim.traffic.setup.tables import grown
from navsim.traffic.state import TrafficState
from plant.tracking.knots import Knot
from plant.tracking.route_knots import route_knots
from plant.vehicle import Vehicle
from roadnet.geometry import project_on_lane
from roadnet.tables import LinkState

BLEND_M = 60.0
"""Where the speed profile is moved to fit the car, the move fades out over this distance."""
TURN_LOCK, TIGHT_LOCK = 0.4, 0.6
"""Shares of full lock. A turn lasts while the plan steers more than the first, and is tight if it
passes the second. The planner widens such turns, and a vehicle that kept to its lane would
overshoot by metres. In easier turns it keeps to the lane, so that its bumper swings out less."""
SWING_RADII = 4.0
"""The planned line leaves the lane this many turning radii before such a turn, and rejoins it as
far after."""
OTHER_LANE_M = 1.5
"""A vehicle this far from that line is in another lane than the plan, and keeps to its own."""
U_TURN_RAD = 2.3
"""A tight turn through more than this cannot be taken in any lane, but only on the planned line."""


class PlannedLeg(Record):
    start_m: float  # the route's distance at the start of the leg's edge
    stop_line_m: float  # and at a stop sign at its end; NaN if there is none
    line_offset_m: float  # how far before that line the car halts


class TightTurn(Record):
    from_m: float
    to_m: float
    within_m: float  # how near to the planned line a vehicle must be to take it
    first: int  # the first and the last knot of its line
    last: int


class RoutePlan(Record):
    """One vehicle's rows in the tables of `RoutePlans`. An `end` is the row after its last."""

    first_knot: int
    last_knot: int  # of its speed profile
    end_leg: int
    first_turn: int
    end_turn: int


class RoutePlans(NamedTuple):
    rows: Records
    knots: Records
    legs: Records
    turns: Records


class PlanTables:
    """The plan of each slot's present leg. A slot's rows are used again where the next one fits."""

    def __init__(self, slots: int) -> None:
        tables = Knot.zeros(0), PlannedLeg.zeros(0), TightTurn.zeros(0)
        self.plans = RoutePlans(RoutePlan.zeros(slots), *tables)
        self._runs: dict[tuple[str, int], tuple[int, int]] = {}
        """By table and slot: the first row, and how many it may use."""
        self._used = dict.fromkeys(("knots", "legs", "turns"), 0)

    def lay(self, slot: int, traffic: TrafficState, car: int, whole: Records) -> None:
        """For a car on the first edge of its itinerary, from its `Route.path`."""
        departure, path = traffic.departures[car], whole[whole["on_road"]]
        path["distance_m"] -= path["distance_m"][0]
        vehicle, legs = departure.type.vehicle, PlannedLeg.zeros(len(departure.itinerary.edges))
        first_leg = int(traffic.sim.cars["leg"][car])
        _measure_legs(traffic.sim, traffic.tables.points, first_leg, path, legs)
        parts = list(_tight_turns(path, vehicle.turning_radius_m))
        knots = [_speed_knots(traffic, car, path, legs)]
        knots += [route_knots(part, vehicle.driving) for part, _ in parts]
        first = self._store("knots", slot, np.concatenate(knots, dtype=Knot.dtype))
        ends = first + np.cumsum([len(each) for each in knots])
        turns = [
            (*part["distance_m"][[0, -1]], within_m, start, end - 1)
            for (part, within_m), start, end in zip(parts, ends, ends[1:], strict=False)
        ]
        first_turn = self._store("turns", slot, np.array(turns, TightTurn.dtype))
        end_leg = self._store("legs", slot, legs) + len(legs)
        self.plans.rows[slot] = first, ends[0] - 1, end_leg, first_turn, first_turn + len(turns)

    def _store(self, name: str, slot: int, rows: Records) -> int:
        first, room = self._runs.get((name, slot), (0, 0))
        if len(rows) > room:
            first, room = self._runs[name, slot] = self._used[name], max(len(rows), 2 * room)
            self._used[name] += room
            if first + room > len(table := getattr(self.plans, name)):
                self.plans = self.plans._replace(**{name: grown(table, first + room)})
        getattr(self.plans, name)[first : first + len(rows)] = rows
        return first


def bumper_ahead_m(vehicle: Vehicle) -> float:
    """From the rear axle to the front bumper."""
    return vehicle.centre_ahead_m + vehicle.length_m / 2


def _tight_turns(path: Records, radius_m: float) -> Iterator[tuple[Records, float]]:
    """The parts of a path that hold its tight turns and their swings, each with its `within_m`."""
    s_m, heading_rad = path["distance_m"], np.unwrap(path["heading_rad"])
    swings, u_turns = np.zeros((2, len(path)), bool)
    lock = abs(path["curvature_per_m"]) * radius_m
    for first, end in _runs(lock > TURN_LOCK):
        if lock[first:end].max() < TIGHT_LOCK:
            continue
        ends_m = s_m[first] - SWING_RADII * radius_m, s_m[end - 1] + SWING_RADII * radius_m
        swings[slice(*s_m.searchsorted(ends_m))] = True
        u_turns[first] = np.ptp(heading_rad[max(first - 1, 0) : end + 1]) > U_TURN_RAD
    for first, end in _runs(swings):
        if end - first > 1:
            yield path[first:end], math.inf if u_turns[first:end].any() else OTHER_LANE_M


def _runs(flags: Bools) -> list[list[int]]:
    """The first row of each run of set flags, and the row after its last."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()


def _speed_knots(traffic: TrafficState, car: int, path: Records, legs: Records) -> Records:
    """The path's speeds, on a straight line.

    The plan is at rest with its rear axle at the ends and at stop signs. A car is placed and halts
    by its front bumper, which must be on the lane, so those places are moved to match.
    """
    sim, departure, row = traffic.sim, traffic.departures[car], traffic.sim.cars[car]
    straight, vehicle = path.copy(), departure.type.vehicle
    straight["x_m"], straight["y_m"], straight["heading_rad"] = path["distance_m"], 0.0, 0.0
    knots, front_m = route_knots(straight, vehicle.driving), bumper_ahead_m(vehicle)

    first_length_m = sim.tracks["length_m"][sim.legs["first_lane"][row["leg"]]]
    depart_m = legs["start_m"][0] + min(departure.journey.ends.place_m, first_length_m)
    arrive_m = legs["start_m"][-1] + row["arrival_m"] + STOP_MARGIN_M
    signs = legs[legs["stop_line_m"] - legs["line_offset_m"] > depart_m]
    planned_m = np.r_[0.0, signs["stop_line_m"], knots["s_m"][-1]]
    bumper_m = np.r_[depart_m, signs["stop_line_m"] - signs["line_offset_m"], arrive_m]
    order = planned_m.argsort(kind="stable")
    _move_knots(knots, planned_m[order], (bumper_m - front_m - planned_m)[order])
    return knots


def _move_knots(knots: Records, places_m: Floats, moves_m: Floats) -> None:
    """Stretch the profile so that each of these places moves by its own distance."""
    s_m = knots["s_m"]
    after = np.clip(places_m.searchsorted(s_m), 1, len(places_m) - 1)
    fixed_m = s_m[np.minimum(places_m[after] - s_m, s_m - places_m[after - 1]) > BLEND_M]
    places_m, moves_m = np.r_[places_m, fixed_m], np.r_[moves_m, np.zeros(len(fixed_m))]
    order = places_m.argsort()
    s_m[:] = np.maximum.accumulate(s_m + np.interp(s_m, places_m[order], moves_m[order]))
    knots["per_m"][:-1] = 1.0 / np.maximum(np.diff(s_m), 1e-6)


@kernel
def _measure_legs(sim: Sim, points: Records, first: int, path: Records, legs: Records) -> None:
    leg, nearest_m = sim.legs[first], math.inf
    for lane in range(leg.first_lane, leg.first_lane + leg.lane_count):
        place = project_on_lane(sim.tracks, points, lane, path[0].x_m, path[0].y_m)
        if place.distance_m < nearest_m:
            nearest_m, legs[0].start_m = place.distance_m, -place.s_m
    point = 0
    for index in range(len(legs)):
        planned, leg = legs[index], sim.legs[first + index]
        planned.stop_line_m = math.nan
        if leg.last:
            break
        point = _point_before(path, point, planned.start_m)
        onward = sim.legs[first + index + 1].edge
        passage = _planned_passage(sim, points, leg, onward, path[point:], planned.start_m)
        line_m = planned.start_m + sim.tracks[passage.from_lane].length_m
        legs[index + 1].start_m = line_m + passage.length_m
        if passage.light == LinkState.STOP or passage.light == LinkState.ALLWAY_STOP:
            planned.stop_line_m, planned.line_offset_m = line_m, passage.line_offset_m


@inline
def _planned_passage(
    sim: Sim, points: Records, leg: RouteEdge, onward: int, path: Records, start_m: float
) -> Track:
    """Of the passages from a leg to the next edge, the one that ends where the path then is."""
    best, least_m = NONE, math.inf
    for lane in sim.tracks[leg.first_lane : leg.first_lane + leg.lane_count]:
        for index in range(lane.first_exit, lane.first_exit + lane.exit_count):
            passage = sim.tracks[index]
            if sim.tracks[passage.to_lane].edge == onward:
                x_m, y_m = _position_at(path, start_m + lane.length_m + passage.length_m)
                end = points[sim.tracks[passage.to_lane].first_point]
                cos, sin = math.cos(end.heading_rad), math.sin(end.heading_rad)
                miss_m = abs((x_m - end.x_m) * cos + (y_m - end.y_m) * sin)
                if miss_m < least_m:
                    best, least_m = index, miss_m
    return sim.tracks[best]


@inline
def _point_before(path: Records, point: int, s_m: float) -> int:
    while point + 2 < len(path) and path[point + 1].distance_m <= s_m:
        point += 1
    return point


@inline
def _position_at(path: Records, s_m: float) -> tuple[float, float]:
    point = _point_before(path, 0, s_m)
    before, after = path[point], path[min(point + 1, len(path) - 1)]
    share = (s_m - before.distance_m) / max(after.distance_m - before.distance_m, 1e-9)
    east_m, north_m = after.x_m - before.x_m, after.y_m - before.y_m
    return before.x_m + share * east_m, before.y_m + share * north_m


@inline
def route_distance_m(sim: Sim, car: Car, legs: Records, row: int) -> float:
    """Where the front bumper is on the route. `row` is that of the car's leg."""
    track = sim.tracks[car.track]
    if track.to_lane == NONE:
        return legs[row].start_m + car.pos_m
    # The car may cross from another lane than the plan did, by a longer or a shorter passage.
    line_m = legs[row].start_m + sim.tracks[track.from_lane].length_m
    return line_m + (legs[row + 1].start_m - line_m) * car.pos_m / max(track.length_m, 1e-9)
