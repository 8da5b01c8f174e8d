"""How steep the ground may be for a vehicle."""

import math

import numpy as np

from navcore.arrays import Record, Records
from navcore.jit import formula
from plant.constants import OFF_ROAD_GRIP, TIP_MARGIN
from plant.energy import EnergyModel, traction_limit_n
from plant.vehicle import Vehicle
from terrain.heights import Terrain
from terrain.planes import Planes

LEAST_SLOPE_LIMIT = 1e-6
SLIDING_SHARE = 0.85
PULLING_SHARE = 0.92
"""Of the grip and of the steepest climb: up to these the `full` plant follows any curve."""


class SlopeLimits(Record):
    """On one class of ground, as rises over run."""

    cell: float  # a steeper cell is blocked whatever the heading; negative on closed ground
    climb: float
    descent: float
    side: float
    total: float  # what the tyres hold
    traction: float  # what they hold uphill, which is less where only some wheels drive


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
        limits[index] = math.inf if mode == "none" else (cell, climb, descent, side, grip, grip)
        if speed_limit_mps <= 0 or risk >= 1:
            limits[index]["cell"] = -1.0
    return limits


def with_margins(limits: Records, model: EnergyModel) -> Records:
    """Limits that leave a driver enough grip and pull to correct the course and to set off."""
    careful = limits.copy()
    for index in np.flatnonzero(np.isfinite(limits["total"])):
        careful["traction"][index] = traction_limit_n(model, 1.0, limits["total"][index], 1.0)
    careful["total"] *= SLIDING_SHARE
    for name in ("climb", "traction"):
        careful[name] = np.minimum(PULLING_SHARE * careful[name], careful["total"])
    return careful


@formula
def holds(limits: SlopeLimits, along: float, side: float) -> bool:
    """Whether the tyres' grip does for both slopes together."""
    lengthwise = limits.traction if along > 0.0 else limits.total
    return (along / lengthwise) ** 2 + (side / limits.total) ** 2 <= 1.0


@formula
def heading_allowed(limits: SlopeLimits, along: float, side: float) -> bool:
    """Whether a vehicle may face so that the ground rises by `along` ahead and `side` sideways."""
    return -limits.descent <= along <= limits.climb and abs(side) <= limits.side
