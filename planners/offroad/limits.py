"""How steep the ground may be for a vehicle."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Record, Records
from navcore.kernels.jit import formula
from plant.constants import OFF_ROAD_GRIP, TIP_MARGIN
from plant.vehicle import Vehicle
from terrain.heights import Terrain
from terrain.planes import Planes

LEAST_SLOPE_LIMIT = 1e-6


class Margins(NamedTuple):
    """How much of each limit a route may use."""

    sliding: float  # of the grip, for the slope in any direction
    pulling: float  # of the steepest climb
    axle: float  # of the grip, for what one axle needs
    wheel: float  # of the grip, for the slope under one wheel
    travel: float  # of the suspension's travel, for twisted ground


CAREFUL = Margins(sliding=0.85, pulling=0.92, axle=0.88, wheel=1.0, travel=1.0)
"""Leaves a driver enough to correct the course and to set off: `full` follows any such curve."""
FIRM = Margins(sliding=0.9, pulling=0.97, axle=0.93, wheel=1.2, travel=1.3)
"""The most that `full` gets through."""
CREASE_SHARE = 1.15
"""Of the slope limit: ground that is steeper than this between two cells is hard to get across."""


class SlopeLimits(Record):
    """On one class of ground, as rises over run."""

    cell: float  # a steeper cell is blocked whatever the heading; negative on closed ground
    climb: float
    descent: float
    side: float
    total: float  # what the tyres hold
    traction: float  # the most grip that one axle may need
    wheel: float  # the steepest ground under any one wheel
    twist: float  # the most that the two axles' side slopes may differ


def vehicle_planes(
    terrain: Terrain, vehicle: Vehicle, grip: float = OFF_ROAD_GRIP, tip_margin: float = TIP_MARGIN
) -> Planes:
    """The planes for a vehicle's slope limit, judged over its wheelbase."""
    limit = max(vehicle.slope_limit(grip, tip_margin), LEAST_SLOPE_LIMIT)
    return Planes(terrain, limit, vehicle.wheelbase_m)


def slope_limits(vehicle: Vehicle, classes: Records, mode: str, tip_margin: float) -> Records:
    """`SlopeLimits` for surface classes whose values are all given, for `RouteOptions.limits`."""
    limits = SlopeLimits.zeros(len(classes))
    for index, (rolling, grip, speed_limit_mps, risk) in enumerate(classes.tolist()):
        climb = vehicle.max_climb_grade(grip, rolling)
        descent, side = vehicle.max_descent_grade(grip, rolling), vehicle.tip_limit(tip_margin)
        cell = min(climb, descent, side) if mode == "slope" else grip
        limits[index] = math.inf
        if mode != "none":
            limits[["cell", "climb", "descent", "side", "total"]][index] = (
                cell,
                climb,
                descent,
                side,
                grip,
            )
        if speed_limit_mps <= 0 or risk >= 1:
            limits[index]["cell"] = -1.0
    return limits


def with_margins(limits: Records, vehicle: Vehicle, margins: Margins) -> Records:
    """The limits that a vehicle with tyres and springs has, less the margins."""
    kept, grip = limits.copy(), limits["total"]
    kept["total"] = margins.sliding * grip
    kept["climb"] = np.minimum(margins.pulling * limits["climb"], kept["total"])
    kept["traction"], kept["wheel"] = margins.axle * grip, margins.wheel * grip
    twist = margins.travel * 4 * vehicle.suspension.travel_m / vehicle.track_m
    kept["twist"][np.isfinite(grip)] = twist
    return kept


@formula
def heading_allowed(limits: SlopeLimits, along: float, side: float) -> bool:
    """Whether a vehicle may face so that the ground rises by `along` ahead and `side` sideways."""
    return -limits.descent <= along <= limits.climb and abs(side) <= limits.side
