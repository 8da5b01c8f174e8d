"""Where a vehicle is in the world, and the effect of the grade on its power and brakes."""

import math

from navcore.kernels.geometry import Box
from navcore.kernels.linked_jit import inline
from navsim.traffic.rules.records import NONE, Car, Sim, Track, TripTables, as_int
from plant.constants import GRAVITY_MPS2, ROAD_GRIP
from plant.energy.model import air_towards, max_accel_mps2
from plant.governors import stopping_decel
from roadnet.geometry import lane_pose, pose_on_segment

LEAST_BRAKING = 0.4
"""The share of its brakes that a driver still plans with on the steepest descent."""
HEADROOM_M = 3.0
"""Bodies that lie further apart in height pass over each other."""


@inline
def locate(sim: Sim, tables: TripTables, car: Car) -> None:
    """Set the pose of the front bumper. The heading is that of the line from tail to front."""
    track, points = sim.tracks[car.track], tables.points
    final = track.first_point + track.point_count - 2
    while car.segment < final and points[car.segment + 1].s_m < car.pos_m:
        car.segment += 1
    front = pose_on_segment(points, car.segment, car.pos_m)
    car.x_m, car.y_m, car.z_m = front.x_m, front.y_m, front.z_m
    car.heading_rad, car.grade = front.heading_rad, front.grade
    if car.pos_m - car.length_m >= points[car.segment].s_m:
        return
    tail_track, tail_m = _tail_place(sim, car)
    tail = lane_pose(sim.tracks, points, tail_track, tail_m)
    east_m, north_m = front.x_m - tail.x_m, front.y_m - tail.y_m
    if east_m != 0.0 or north_m != 0.0:
        car.heading_rad = math.atan2(north_m, east_m)


@inline
def _tail_place(sim: Sim, car: Car) -> tuple[int, float]:
    """The track under the tail. After a lane change the tail is drawn straight behind."""
    tail_m = car.pos_m - car.length_m
    if tail_m >= 0.0 or car.oldest_visit == NONE:
        return as_int(car.track), tail_m
    visit = sim.visits[car.oldest_visit]
    passage = sim.tracks[visit.passage]
    is_sideways = visit.next == car.visit and car.track != passage.to_lane
    if car.odometer_m <= visit.line_m or is_sideways:
        return as_int(car.track), tail_m
    tail_m = car.odometer_m - car.length_m - visit.line_m
    if tail_m >= 0.0:
        return as_int(visit.passage), tail_m
    return as_int(passage.from_lane), sim.tracks[passage.from_lane].length_m + tail_m


@inline
def box_of(sim: Sim, car: Car) -> Box:
    cos, sin, half_m = math.cos(car.heading_rad), math.sin(car.heading_rad), 0.5 * car.length_m
    half_width_m = 0.5 * sim.drivers[car.driver].width_m
    return Box(car.x_m - half_m * cos, car.y_m - half_m * sin, cos, sin, half_m, half_width_m)


@inline
def may_meet(own: Track, other: Track) -> bool:
    """Whether bodies on these tracks touch where their outlines and heights say so."""
    for junction in (own.start_junction, own.junction):
        if junction == other.start_junction or junction == other.junction:
            return True
    return own.layer == other.layer


@inline
def apply_grade(sim: Sim, tables: TripTables, car: Car) -> None:
    """On the level a type accelerates and brakes as it says; power and gravity act on slopes."""
    driver = sim.drivers[car.driver]
    car.pull_mps2, car.brake_mps2 = driver.accel_mps2, driver.decel_mps2
    if car.grade > 0.0:
        model = tables.models[driver.model]
        grip, air = min(ROAD_GRIP, model.most_grip), air_towards(model, car.z_m, car.heading_rad)
        car.pull_mps2 = max_accel_mps2(model, car.speed_mps, car.grade, model.rolling, grip, air)
    elif car.grade < 0.0:
        g_along = GRAVITY_MPS2 * car.grade / math.sqrt(1.0 + car.grade**2)
        weakened_mps2 = stopping_decel(driver.decel_mps2, g_along)
        car.brake_mps2 = max(weakened_mps2, LEAST_BRAKING * driver.decel_mps2)
