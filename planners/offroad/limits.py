"""How steep the ground may be for a vehicle."""

import math

from navcore.arrays import Record, Records
from navcore.jit import formula
from plant.constants import OFF_ROAD_GRIP, TIP_MARGIN
from plant.vehicle import Vehicle
from terrain.heights import Terrain
from terrain.planes import Planes

LEAST_SLOPE_LIMIT = 1e-6


class SlopeLimits(Record):
    """On one class of ground, as rises over run."""

    cell: float  # a steeper cell is blocked whatever the heading; negative on closed ground
    climb: float
    descent: float
    side: float
    total: float  # what the tyres hold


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
        limits[index] = math.inf if mode == "none" else (cell, climb, descent, side, grip)
        if speed_limit_mps <= 0 or risk >= 1:
            limits[index]["cell"] = -1.0
    return limits


@formula
def heading_allowed(limits: SlopeLimits, along: float, side: float) -> bool:
    """Whether a vehicle may face so that the ground rises by `along` ahead and `side` sideways."""
    return -limits.descent <= along <= limits.climb and abs(side) <= limits.side
