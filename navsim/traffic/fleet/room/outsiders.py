"""Shares the room between the fleet and vehicles that another simulator drives.

Each of those gets a stand-in with a sweep along its lanes, which settles with the fleet's as a car
of our own traffic does. What comes of it is a speed that the other simulator must keep it below.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Int32s, Ints, Records
from navcore.kernels.geometry import Box
from navcore.kernels.jit import inline, kernel
from navsim.traffic.external_vehicles import ExternalVehicle
from navsim.traffic.fleet.room.reservations import FREE_MPS, keep_off_external, settle
from navsim.traffic.fleet.room.sweeps import SPACING_M, Sweeps, close_sweep, set_outline, sight_m
from navsim.traffic.rules.following import braking_distance, safe_speed
from navsim.traffic.rules.records import HALTING_MPS, NONE, Car, Hold, Sim, Status, as_int
from navsim.traffic.rules.room import FACING, BodySweep
from navsim.traffic.setup.tables import blank_cars
from navsim.traffic.simulation import Traffic
from roadnet.geometry import LanePose, lane_pose, project_on_lane

MOST_TRACKS = 48
"""Of a way. Ten short edges and their junctions already reach beyond anyone's sight."""
LOCKED_S, JUNCTION_M = 20.0, 30.0
"""Two that have stood this long, this near to each other at a junction, wait for each other."""
BESIDE_M = 10.0
_AT_JUNCTION = (Hold.GIVING_WAY, Hold.CROSSING_TRAFFIC, Hold.JAM)


class Outsiders(NamedTuple):
    bodies: Records
    """`ExternalVehicle`s."""
    ways: Int32s
    """[bodies, MOST_TRACKS]: the track that each is on and those that it will take, then NONE."""
    odometers_m: Floats
    decels_mps2: Floats


def way_along(traffic: Traffic, track: int, edges: list[int]) -> list[int]:
    """From a track through the edges that follow its own, as far as no lane change is needed."""
    tracks, way, onward = traffic.sim.tracks, [track], list(edges)
    while len(way) < MOST_TRACKS:
        here = tracks[way[-1]]
        if here["to_lane"] != NONE:
            way.append(int(here["to_lane"]))
            onward = onward[1:]
            continue
        exits = tracks[here["first_exit"] :][: here["exit_count"] if onward else 0]
        fitting = [e["index"] for e in exits if tracks["edge"][e["to_lane"]] == onward[0]]
        if not fitting:
            break
        way.append(int(fitting[0]))
    return way


class OutsideRoom:
    """Set `outsiders` before a tick's `drive`, and read `limits_mps` after it."""

    def __init__(self, traffic: Traffic, cars: Ints) -> None:
        self._traffic, self._cars = traffic, cars
        self.outsiders: Outsiders | None = None
        self.limits_mps: dict[int, float] = {}
        """By the key of each that must go slower than it could."""
        self.letting_pass: set[int] = set()
        """The fleet's cars that wait for one that is moving, and so are not locked in."""
        self.in_the_way: list[int] = []
        """The fleet's cars that one of the others has long stood for, as far as can be told."""
        self._cramped_s: dict[int, float] = {}
        self._standing_s: dict[int, float] = {}

    def share(self, sweeps: Sweeps, first_row: int) -> None:
        """Once the fleet's sweeps are laid. The rows from `first_row` on are free."""
        assert self.outsiders is not None
        sim, bodies = self._traffic.sim, self.outsiders.bodies
        keys, first = bodies["key"].tolist(), len(sim.cars)
        cars = np.concatenate([sim.cars, self._stand_ins(first, keys)], dtype=sim.cars.dtype)
        sweeps.rows["car"][first_row:][: len(keys)] = np.arange(first, len(cars))
        ours = self._traffic.externals[self._traffic.externals["has_car"]]
        _share(sim._replace(cars=cars), sweeps, first_row, self.outsiders, ours)
        own = cars[self._cars]
        sim.cars["room_for"][self._cars] = np.where(own["room_for"] < first, own["room_for"], NONE)
        for name in ("room_m", "room_follows"):
            sim.cars[name][self._cars] = own[name]
        is_moving = cars["speed_mps"][own["room_for"]] >= HALTING_MPS
        self.letting_pass = set(self._cars[(own["room_for"] >= first) & is_moving].tolist())
        self._note_limits(keys, cars[first:])
        self._find_locks(keys, cars[first:], own)

    def _find_locks(self, keys: list[int], cars: Records, own: Records) -> None:
        """Two simulators may each have their vehicle wait for the other's, within a junction."""
        assert self.outsiders is not None
        traffic, (bodies, ways, _, _) = self._traffic, self.outsiders
        standing_s = np.array([self._standing_s.get(key, 0.0) for key in keys]) + traffic.dt_s
        standing_s *= cars["speed_mps"] < HALTING_MPS
        self._standing_s = dict(zip(keys, standing_s.tolist(), strict=True))
        has_stood = standing_s >= LOCKED_S
        waited_for = cars["room_for"][has_stood & (cars["advice_mps"] < HALTING_MPS)]
        apart_m = np.hypot(*(own[name][:, None] - bodies[name] for name in ("x_m", "y_m")))
        is_inside = traffic.sim.tracks["to_lane"][ways[:, 0]] != NONE
        # One of ours waits for crossing traffic even if that has halted at its own line.
        counts = is_inside | (own["hold"] == Hold.CROSSING_TRAFFIC)[:, None]
        is_near = ((apart_m < JUNCTION_M) & has_stood & counts).any(axis=1)
        is_near &= np.isin(own["hold"], _AT_JUNCTION)
        # Within a junction it may also have taken an oncoming one for its leader.
        is_oncoming = np.cos(own["heading_rad"][:, None] - bodies["heading_rad"]) < FACING
        is_within = traffic.sim.tracks["to_lane"][own["track"]] != NONE
        is_near |= is_within & ((apart_m < BESIDE_M) & has_stood & is_oncoming).any(axis=1)
        is_named = np.isin(self._cars, waited_for) & (own["hold"] != Hold.LIGHT)
        self.in_the_way = self._cars[
            (is_near | is_named) & (own["standing_s"] >= LOCKED_S)
        ].tolist()

    def _stand_ins(self, first: int, keys: list[int]) -> Records:
        assert self.outsiders is not None
        drivers, (bodies, _, odometers_m, decels_mps2) = self._traffic.sim.drivers, self.outsiders
        cars = blank_cars(first, len(keys), drivers, len(drivers) - 1)
        cars["speed_mps"], cars["length_m"] = bodies["speed_mps"], bodies["length_m"]
        cars["odometer_m"], cars["brake_mps2"] = odometers_m, decels_mps2
        cars["cramped_s"] = [self._cramped_s.get(key, 0.0) for key in keys]
        # One that stands, and not for us, is kept by a light or a queue.
        cars["hold"] = np.where(bodies["speed_mps"] < HALTING_MPS, Hold.LIGHT, Hold.FREE)
        cars["hold"][[key in self.limits_mps for key in keys]] = Hold.ROOM
        return cars

    def _note_limits(self, keys: list[int], cars: Records) -> None:
        limits_mps = zip(keys, cars["advice_mps"].tolist(), strict=True)
        self.limits_mps = {key: limit for key, limit in limits_mps if limit < math.inf}
        cramped_s = cars["cramped_s"] + self._traffic.dt_s * (cars["advice_mps"] < HALTING_MPS)
        cramped_s *= cars["speed_mps"] <= FREE_MPS
        self._cramped_s = dict(zip(keys, cramped_s.tolist(), strict=True))


@kernel
def _share(sim: Sim, sweeps: Sweeps, first_row: int, outsiders: Outsiders, ours: Records) -> None:
    """Sets the `room_m` of all, and the `advice_mps` of the stand-ins that it holds back."""
    dt_s = sim.run[0].dt_s
    for number in range(len(outsiders.bodies)):
        row = first_row + number
        car = sim.cars[sweeps.rows[row].car]
        car.reach_m = car.odometer_m + braking_distance(car.speed_mps, car.brake_mps2, dt_s)
        body, way = outsiders.bodies[number], outsiders.ways[number]
        _sweep_way(sim, car, body, way, sweeps.rows[row], sweeps.outlines[row])
        for slot in range(len(sim.sweeps)):
            if sweeps.rows[slot].count > 0:
                settle(sim, sweeps, slot, row)
        for external in ours:
            if sim.cars[external.car].status != Status.DRIVING:
                keep_off_external(sim, sweeps, row, external)
        if car.room_m < math.inf:
            limit_mps = safe_speed(car.room_m - car.odometer_m, car.brake_mps2, dt_s, dt_s)
            if limit_mps < car.speed_mps + sim.drivers[car.driver].accel_mps2 * dt_s:
                car.advice_mps = limit_mps


@inline
def _sweep_way(
    sim: Sim, car: Car, external: ExternalVehicle, way: Int32s, sweep: BodySweep, outlines: Records
) -> None:
    """As `sweep_car`. Behind the front bumper the way is taken to run along the body."""
    cos, sin = math.cos(external.heading_rad), math.sin(external.heading_rad)
    half_m = 0.5 * external.length_m
    body = Box(external.x_m, external.y_m, cos, sin, half_m, 0.5 * external.width_m)
    set_outline(outlines[0], body, external.z_m, car.odometer_m, as_int(way[0]))
    x_m, y_m = body.x_m + half_m * cos, body.y_m + half_m * sin
    s_m, count = project_on_lane(sim.tracks, sim.points, as_int(way[0]), x_m, y_m).s_m, 1
    ahead_m = SPACING_M * (math.floor(car.odometer_m / SPACING_M) + 1) - car.odometer_m
    while count < len(outlines) and ahead_m < sight_m(car):
        track, front = _pose_along(sim, way, s_m + ahead_m)
        if track == NONE:
            break
        back_m = ahead_m - external.length_m
        east_m, north_m = front.x_m - x_m - back_m * cos, front.y_m - y_m - back_m * sin
        if back_m > 0.0:
            tail = _pose_along(sim, way, s_m + back_m)[1]
            east_m, north_m = front.x_m - tail.x_m, front.y_m - tail.y_m
        chord_m = max(math.sqrt(east_m**2 + north_m**2), 1e-9)
        east, north = east_m / chord_m, north_m / chord_m
        box = Box(front.x_m - half_m * east, front.y_m - half_m * north, east, north, half_m, 0.0)
        set_outline(outlines[count], box, front.z_m, car.odometer_m + ahead_m, track)
        count, ahead_m = count + 1, ahead_m + SPACING_M
    close_sweep(sweep, outlines, count, body)


@inline
def _pose_along(sim: Sim, way: Int32s, s_m: float) -> tuple[int, LanePose]:
    """With its track, which is NONE past the way's end."""
    place = 0
    while s_m > sim.tracks[way[place]].length_m and place + 1 < len(way) and way[place + 1] != NONE:
        s_m, place = s_m - sim.tracks[way[place]].length_m, place + 1
    track = as_int(way[place])
    pose = lane_pose(sim.tracks, sim.points, track, s_m)
    return track if s_m <= sim.tracks[track].length_m else as_int(NONE), pose
