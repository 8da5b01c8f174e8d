"""How steep the ground may be for a vehicle."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Record, Records
from navcore.kernels.jit import formula
from planners.requests.options import RouteOptions
from plant.constants import OFF_ROAD_GRIP, TIP_MARGIN
from plant.scraping import sliding_share
from plant.vehicle import Vehicle
from plant.vehicle.fields import LIFT_MARGIN, steepest_held
from plant.vehicle.underside import sliding_lifts_m, underside
from terrain.heights import Terrain
from terrain.planes import Planes
from terrain.surfaces.obstacles import Clearances

LEAST_SLOPE_LIMIT = 1e-6
SLIDING_MARGIN = 0.75
"""Of the lift that a body slides over on `full`. The rest is for twisted ground, which a side
view does not show."""
MOST_STEP_RADII = {"front": 0.65, "rear": 0.65, "all": 1.0}
"""`full` mounts no higher step, whatever a vehicle's file says."""
FACE_GRIPS = {"front": 1.0, "rear": 1.0, "all": 1.5}
"""Ground that is this much steeper than the grip is the face of a step. With all wheels driven,
one axle pushes the other up it."""
SETTING_OFF_GRADE = 0.01
"""A vehicle that cannot climb this cannot gather speed on the level either: it is 0.1 m/s²."""


class Margins(NamedTuple):
    """How much of each limit a route may use."""

    sliding: float  # of the grip, for the slope in any direction
    pulling: float  # of the steepest climb
    axle: float  # of the grip, for what one axle needs
    wheel: float  # of the grip, for the slope under one wheel
    travel: float  # of the suspension's travel, for twisted ground
    tipping: float  # of the limits against tipping


CAREFUL = Margins(sliding=0.85, pulling=0.92, axle=0.88, wheel=1.0, travel=1.0, tipping=0.92)
"""Leaves a driver enough to correct the course and to set off: `full` follows any such curve."""
FIRM = Margins(sliding=0.9, pulling=0.97, axle=0.93, wheel=1.2, travel=1.3, tipping=1.0)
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
    pull: float  # the steepest ground under the wheels that first gear pulls up at a crawl
    rolling: float  # the coefficient that the driven wheels also pull against
    # The half axes of the ellipse of slopes within which it does not tip:
    tip_climb: float
    tip_descent: float
    tip_side: float
    # The user's own limits, which take no margin:
    asked_grade: float
    asked_side: float


def vehicle_planes(
    terrain: Terrain, vehicle: Vehicle, grip: float = OFF_ROAD_GRIP, tip_margin: float = TIP_MARGIN
) -> Planes:
    """The planes for a vehicle's slope limit, judged over its wheelbase, and its clearances."""
    limit = max(vehicle.slope_limit(grip, tip_margin), LEAST_SLOPE_LIMIT)
    clearances = _clearances(terrain, vehicle, grip)
    # Where they do not count, they must not keep two loads from sharing the planes.
    is_resolved = clearances.resolved_by(terrain)
    return Planes(terrain, limit, vehicle.wheelbase_m, clearances if is_resolved else None)


def _clearances(terrain: Terrain, vehicle: Vehicle, grip: float) -> Clearances:
    outline = underside(vehicle)
    sliding = SLIDING_MARGIN * sliding_share(min(terrain.grid.cell_size_m))
    outline[:, 1] += sliding * sliding_lifts_m(vehicle)
    drive, radius_m = vehicle.driveline.drive, vehicle.tyres.radius_m
    return Clearances(
        vehicle.wheelbase_m,
        radius_m,
        tuple((ahead_m, height_m) for ahead_m, height_m in outline.tolist()),
        min(vehicle.max_step_m, MOST_STEP_RADII[drive] * radius_m),
        min(vehicle.max_ditch_m, 2 * radius_m),
        FACE_GRIPS[drive] * max(grip, OFF_ROAD_GRIP),
        _sagging(vehicle),
    )


def _sagging(vehicle: Vehicle) -> tuple[float, float]:
    wheel_npm = vehicle.weight_n * vehicle.laden_cg_height_m / vehicle.wheelbase_m**2 / 2
    springs, tyre_m = vehicle.suspension, wheel_npm / vehicle.tyres.vertical_rate_npm
    return wheel_npm / springs.rear_rate_npm + tyre_m, wheel_npm / springs.front_rate_npm + tyre_m


def slope_limits(
    vehicle: Vehicle, classes: Records, options: RouteOptions, crawling_n: float
) -> Records:
    """`SlopeLimits` for surface classes whose values are all given. `crawling_n` is the vehicle's
    pull at a crawl, which a torque converter makes much less than that at rest."""
    limits = SlopeLimits.zeros(len(classes))
    limits[:] = math.inf
    limits["rolling"] = classes["rolling_coefficient"]
    limits["asked_grade"] = options.max_grade or math.inf
    limits["asked_side"] = options.max_side_slope or math.inf
    if options.limits != "none":
        grounds = classes[["grip", "rolling_coefficient"]].tolist()
        limits["climb"] = [vehicle.max_climb_grade(*ground) for ground in grounds]
        limits["descent"] = [vehicle.max_descent_grade(*ground) for ground in grounds]
        limits["side"], limits["total"] = vehicle.tip_limit(options.tip_margin), classes["grip"]
        crawling = crawling_n / vehicle.weight_n
        limits["pull"] = [steepest_held(crawling, rolling) for _, rolling in grounds]
        for name, slope in zip(("side", "climb", "descent"), vehicle.lift_slopes, strict=False):
            limits[f"tip_{name}"] = max(LIFT_MARGIN * slope, LEAST_SLOPE_LIMIT)
        any_way = np.min([limits[name] for name in ("climb", "descent", "side")], axis=0)
        limits["cell"] = any_way if options.limits == "slope" else limits["total"]
        limits["cell"][stalls(vehicle, classes)] = -1.0
    limits["cell"][(classes["speed_limit_mps"] <= 0) | (classes["risk"] >= 1)] = -1.0
    return limits


def binding_limit(vehicle: Vehicle, ground: Records, options: RouteOptions) -> str:
    """What sets `SlopeLimits.cell` on this class of ground."""
    if options.limits != "slope":
        return "grip"
    values = ground[["grip", "rolling_coefficient"]].item()
    limits = [
        *vehicle.climb_limits(*values).items(),
        *vehicle.descent_limits(*values).items(),
        ("tipping", vehicle.tip_limit(options.tip_margin)),
    ]
    return min(limits, key=lambda item: item[1])[0]


def stalls(vehicle: Vehicle, classes: Records) -> Bools:
    """By class: whether the vehicle cannot set off on it even on the level."""
    grounds = classes[["grip", "rolling_coefficient"]].tolist()
    climbs = [vehicle.max_climb_grade(FIRM.axle * grip, rolling) for grip, rolling in grounds]
    return np.array(climbs) < SETTING_OFF_GRADE


def with_margins(limits: Records, vehicle: Vehicle, margins: Margins) -> Records:
    """The limits that a vehicle with tyres and springs has, less the margins."""
    kept, grip = limits.copy(), limits["total"]
    kept["total"] = margins.sliding * grip
    kept["climb"] = np.minimum(margins.pulling * limits["climb"], kept["total"])
    kept["traction"], kept["wheel"] = margins.axle * grip, margins.wheel * grip
    kept["pull"] *= margins.pulling
    for name in ("tip_climb", "tip_descent", "tip_side"):
        kept[name] *= margins.tipping
    twist = margins.travel * 4 * vehicle.suspension.travel_m / vehicle.track_m
    kept["twist"][np.isfinite(grip)] = twist
    return kept


@formula
def heading_allowed(limits: SlopeLimits, along: float, side: float) -> bool:
    """Whether a vehicle may face so that the ground rises by `along` ahead and `side` sideways."""
    if not (-limits.descent <= along <= limits.climb and abs(side) <= limits.side):
        return False
    return tipping_share(limits, along, side) <= 1.0


@formula
def tipping_share(limits: SlopeLimits, along: float, side: float) -> float:
    """How far out these slopes lie in the ellipse of those that it may stand on."""
    tip_along = limits.tip_climb if along > 0.0 else limits.tip_descent
    return math.sqrt((along / tip_along) ** 2 + (side / limits.tip_side) ** 2)
