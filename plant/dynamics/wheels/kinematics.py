"""Where the suspension's links hold each wheel of `full`: its toe, its camber and its scrub."""

import math

from navcore.arrays import Floats, Records
from navcore.kernels.jit import inline, stage
from plant.dynamics.records import Body, Chassis, Detail
from plant.dynamics.vectors import dot, load, unit
from plant.dynamics.wheels.spin import ackermann
from plant.records import WHEELS, PlantModel
from plant.trig import clamp, cosine, sine


@inline
def follow_links(details: Records | None, model: PlantModel, chassis: Chassis, body: Body) -> None:
    if details is not None:  # noqa: SIM102 (Numba drops this branch only if it stands alone)
        if chassis.detail >= 0:
            _follow(details[chassis.detail], model, chassis, body)


@inline
def _at(curve: Floats, share: float) -> float:
    """A curve from stop to stop, at a share of the travel from -1 to 1."""
    place = 0.5 * (share + 1.0) * (len(curve) - 1)
    index = max(min(int(place), len(curve) - 2), 0)
    return curve[index] + (place - index) * (curve[index + 1] - curve[index])


@stage
def _follow(detail: Detail, model: PlantModel, chassis: Chassis, body: Body) -> None:
    for i in range(WHEELS):
        corner, wheel, axle = chassis.corners[i], body.wheels[i], detail.axles[i // 2]
        if not axle.is_given:
            continue
        side = math.copysign(1.0, corner.y_m)
        within_m = clamp(wheel.travel_m, -chassis.travel_m, chassis.travel_m)
        share = within_m / chassis.travel_m
        wheel.scrub_slope = side * _at(axle.scrub_slope, share)
        wheel.scrub_m = side * _at(axle.scrub_m, share)
        wheel.scrub_m += wheel.scrub_slope * (wheel.travel_m - within_m)

        steer = body.steer_rad if corner.steered else 0.0
        cos, sin = ackermann(model, corner, cosine(steer), sine(steer))
        toe = -side * _at(axle.toe_rad, share)
        wheel.cos_steer = cos * cosine(toe) - sin * sine(toe)
        wheel.sin_steer = sin * cosine(toe) + cos * sine(toe)

        lean = side * _at(axle.camber_rad, share)  # of the wheel's top, to the left
        level = cosine(lean)
        spin_axis = (-level * wheel.sin_steer, level * wheel.cos_steer, -sine(lean))
        to_ground = -math.asin(clamp(dot(spin_axis, unit(load(wheel.normal))), -1.0, 1.0))
        wheel.camber_rad, wheel.camber_slip = side * to_ground, axle.slip_per_lean * to_ground
