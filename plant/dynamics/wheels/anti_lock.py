"""What anti-lock brakes do where one side grips more than the other.

The rear wheels both brake as the one on the slippery side can (select-low), so that the other keeps
its side force. The front wheel with the better grip starts there too and gains gradually, which
gives the driver time to steer against its pull. It gives way again if the vehicle still yaws.
"""

import math

from navcore.kernels.jit import inline, stage
from plant.constants import GRAVITY_MPS2
from plant.dynamics.records import Body, Chassis, Wheel
from plant.trig import clamp

SPLIT_RATIO = 0.95
"""Grips that are closer than this count as even."""
BUILD_UP_S = 1.0
"""How long the better front wheel takes to get to all of its grip."""
YAW_LIMIT_RPS = math.radians(1.5)
"""At this yaw rate beyond the steered one, the better front wheel has no more than the other."""
FREE_BELOW_MPS, LIMITED_FROM_MPS = 1.5, 4.0
"""A slow vehicle cannot spin, and may need every wheel's grip to hold on a hill."""


@inline
def _is_split(left: Wheel, right: Wheel) -> bool:
    return min(left.grip, right.grip) < SPLIT_RATIO * max(left.grip, right.grip)


@inline
def limit_yaw(chassis: Chassis, body: Body, dt_s: float) -> None:
    """Lower `spare_n` and `brake_n`, the most that each of four wheels may brake with."""
    wheels = body.wheels
    if _is_split(wheels[0], wheels[1]) or _is_split(wheels[2], wheels[3]):
        _limit_on_split_grip(chassis, body, dt_s)
    else:
        body.split_share = 0.0


@stage
def _limit_on_split_grip(chassis: Chassis, body: Body, dt_s: float) -> None:
    wheels, speed = body.wheels, abs(body.speed_mps)
    free = clamp((LIMITED_FROM_MPS - speed) / (LIMITED_FROM_MPS - FREE_BELOW_MPS), 0.0, 1.0)
    room = 1.0 - _unwanted_yaw_rps(chassis, body) * (1.0 / YAW_LIMIT_RPS)
    body.split_share = clamp(min(body.split_share + dt_s / BUILD_UP_S, room), 0.0, 1.0)
    for left, kept in ((0, max(body.split_share, free)), (2, free)):
        if _is_split(wheels[left], wheels[left + 1]):
            better = left if wheels[left].grip > wheels[left + 1].grip else left + 1
            _select_low(wheels[better], wheels[better ^ 1], kept)


@inline
def _unwanted_yaw_rps(chassis: Chassis, body: Body) -> float:
    """The way that the better front wheel pulls, beyond what the steering asks and grip allows."""
    left, right, speed = body.wheels[0], body.wheels[1], abs(body.speed_mps)
    side = 1.0 if left.grip > right.grip else -1.0
    steered = side * speed * body.steer_rad / (chassis.corners[0].x_m - chassis.corners[2].x_m)
    possible = min(left.grip, right.grip) * GRAVITY_MPS2 / (speed + 1e-9)
    turning = side * math.copysign(1.0, body.speed_mps) * body.spin_rps[2]
    return turning - clamp(steered, 0.0, possible)


@inline
def _select_low(better: Wheel, worse: Wheel, kept: float) -> None:
    """Leave the better wheel what the worse has for its load, and the share `kept` of the rest."""
    scale = better.peak_n * worse.grip / (worse.peak_n * better.grip + 1e-9)
    better.spare_n -= (1.0 - kept) * max(better.spare_n - scale * worse.spare_n, 0.0)
    better.brake_n -= (1.0 - kept) * max(better.brake_n - scale * worse.brake_n, 0.0)
