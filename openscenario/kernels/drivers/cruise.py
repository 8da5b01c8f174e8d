"""The driver that stands in for an active controller: it keeps the script's speed, but stops for
what is in its way and for red lights."""

import math
from typing import NamedTuple

from navcore.arrays import Bools, Floats, Int32, Int32s, Record, Records
from navcore.kernels.geometry import separation_m
from navcore.kernels.jit import inline, kernel
from openscenario.kernels.boxes import box_of, footprint, on_one_level
from openscenario.kernels.drivers.probes import probe
from openscenario.kernels.records import NOBODY, Actor, Entities, World
from plant.constants import GRAVITY_MPS2
from plant.governors import approach_speed, stopping_decel, stopping_distance
from plant.trig import clamp
from roadnet.opendrive.kernels.coordinates import facing
from roadnet.opendrive.kernels.tables import NO_ROAD, Pose

EASY_ACCEL_MPS2, EASY_DECEL_MPS2, HARDEST_DECEL_MPS2 = 2.0, 3.0, 9.0
_STEP_M = 1.0
_FURTHEST_M = 400.0


class StopLine(Record):
    """Where a light stops the traffic of one lane in one direction."""

    s_m: float
    light: Int32


class CruiseSettings(Record):
    headway_s: float
    standoff_m: float
    set_speed_mps: float
    """NaN to keep the script's speed."""
    heeds_lights: bool


class Cruise(NamedTuple):
    engaged: Bools
    settings: Records
    caps_mps: Floats
    """By entity: the speed that its driver will not pass; infinite without one."""
    stop_lines: Records
    """[lanes, 2]: against s and with s."""
    stops: Bools
    """By light: whether it is red or yellow."""
    nearby: Int32s


@kernel
def cruise(world: World, entities: Entities, driver: Cruise, scouts: Records) -> None:
    """Set each driver's cap, and the speed of those that no plant moves."""
    dt = entities.clock.dt_s
    for row in range(len(driver.engaged)):
        actor, driver.caps_mps[row] = entities.actors[row], math.inf
        if not (driver.engaged[row] and actor.present):
            continue
        slot, set_mps = entities.longitudinal[row], driver.settings[row].set_speed_mps
        if not math.isnan(set_mps):
            slot.wanted_mps, slot.wanted_mps2 = min(set_mps, actor.limits.speed_mps), 0.0
        wanted = slot.wanted_mps
        if wanted > 0:
            scouts[0] = actor.pose
            driver.caps_mps[row] = _safe_speed(world, entities, driver, scouts[0], row)
        if not actor.plant_driven:
            gain = max(EASY_ACCEL_MPS2, slot.wanted_mps2) * dt
            loss = min(actor.limits.decel_mps2, HARDEST_DECEL_MPS2) * dt
            change = min(wanted, driver.caps_mps[row]) - actor.speed_mps
            actor.speed_mps += clamp(change, -loss, gain)


@inline
def _safe_speed(world: World, entities: Entities, driver: Cruise, scout: Pose, row: int) -> float:
    actor, settings = entities.actors[row], driver.settings[row]
    headway_s, standoff_m = settings.headway_s, settings.standoff_m
    decel = stopping_decel(EASY_DECEL_MPS2, -GRAVITY_MPS2 * math.sin(actor.pitch_rad))
    front_m = actor.box.ahead_m + actor.box.length_m / 2
    range_m = stopping_distance(abs(actor.speed_mps) + 1, decel, headway_s) + front_m + standoff_m
    range_m = min(range_m + _STEP_M, _FURTHEST_M)
    count, cap = _gather(entities, driver.nearby, row, range_m), math.inf
    for step in range(1, math.ceil(range_m / _STEP_M) + 1):
        reach_m, lane_before, s_before = step * _STEP_M, scout.lane, scout.s_m
        probe(world, actor, scout, reach_m, _STEP_M)
        if settings.heeds_lights and _meets_light(driver, scout, lane_before, s_before):
            free_m = reach_m - _STEP_M - front_m
            if free_m > actor.speed_mps**2 / (2 * HARDEST_DECEL_MPS2) - _STEP_M:
                cap = min(cap, approach_speed(free_m - _STEP_M, 0.0, decel, headway_s))
        own = box_of(actor, scout.x_m, scout.y_m, scout.heading_rad)
        for index in range(count):
            other = entities.actors[driver.nearby[index]]
            apart_m = separation_m(own, footprint(other))
            if apart_m < 0:
                along = max(other.east_mps * own.cos + other.north_mps * own.sin, 0.0)
                free_m = reach_m + max(apart_m, -_STEP_M) - standoff_m
                room_m = free_m + along * along / (2 * decel)
                return min(cap, approach_speed(room_m, 0.0, decel, headway_s))
    return cap


@inline
def _gather(entities: Entities, nearby: Int32s, row: int, range_m: float) -> int:
    """List the others that are ahead and within reach."""
    own, count = entities.actors[row], 0
    cos, sin = math.cos(own.pose.heading_rad), math.sin(own.pose.heading_rad)
    for index in range(len(entities.actors)):
        other = entities.actors[index]
        east, north = other.pose.x_m - own.pose.x_m, other.pose.y_m - own.pose.y_m
        if east * east + north * north > (range_m + other.box.length_m + own.box.length_m) ** 2:
            continue
        if _is_obstacle(own, other) and east * cos + north * sin > 0 and index != row:
            nearby[count] = index
            count += 1
    return count


@inline
def _is_obstacle(own: Actor, other: Actor) -> bool:
    return other.present and other.id != NOBODY and on_one_level(own, other)


@inline
def _meets_light(driver: Cruise, scout: Pose, lane_before: int, s_before: float) -> bool:
    """Whether the scout's last step crossed the line of a light that says stop."""
    if scout.road == NO_ROAD:
        return False
    forward = facing(scout.yaw_rad)
    line = driver.stop_lines[scout.lane, int(forward > 0)]
    if line.light == NOBODY or not driver.stops[line.light]:
        return False
    was_before = scout.lane != lane_before or forward * (line.s_m - s_before) > 0
    return was_before and forward * (scout.s_m - line.s_m) >= 0
