"""How much grip a slope takes, axle by axle: what decides whether the dynamic plants hold it."""

import math

from navcore.arrays import Record
from navcore.kernels.jit import formula
from plant.energy.setup import blank
from plant.vehicle import Vehicle

LEAST_LOAD = LEAST_LIFT_SLOPE = 1e-3
SLIP_AT_LIMIT = 2.0
"""A Magic Formula tyre at 97% of its peak slips this many times as much as a linear one."""


class Axles(Record):
    rear_share: float  # of the load, on level ground
    shift: float  # load moved to the rear for each unit of forward pull
    driven_share: float  # as `Vehicle.driven_load`
    driven_shift: float
    cg_height_m: float
    lift_side: float  # as in `LiftSlopes`
    lift_climb: float
    lift_descent: float
    lift_twist: float
    track_per_wheelbase: float
    crab_per_side: float  # the slip angle of tyres near their limit, for each unit of side slope
    load_sensitivity: float


def axles_of(vehicle: Vehicle) -> Axles:
    axles = blank(Axles)
    axles.rear_share = vehicle.rear_load_share
    axles.shift = vehicle.laden_cg_height_m / vehicle.wheelbase_m
    axles.driven_share, axles.driven_shift = vehicle.driven_load
    axles.cg_height_m = vehicle.laden_cg_height_m
    lifts = (max(slope, LEAST_LIFT_SLOPE) for slope in vehicle.lift_slopes)
    axles.lift_side, axles.lift_climb, axles.lift_descent, axles.lift_twist = lifts
    axles.track_per_wheelbase = vehicle.track_m / vehicle.wheelbase_m
    axles.crab_per_side = SLIP_AT_LIMIT / vehicle.tyres.cornering_stiffness
    axles.load_sensitivity = vehicle.tyres.load_sensitivity
    return axles


@formula
def rocked_slopes(
    axles: Axles, along: float, rear_side: float, front_side: float
) -> tuple[float, float]:
    """The grade, and the size of the side slope, that the body may lean by.

    On twist that the springs do not take up, it rocks about a diagonal from one axle's lean to the
    other's, and swings as far again. A grade lightens one axle, whose springs then take up less.
    """
    lightened = along / axles.lift_climb if along > 0.0 else -along / axles.lift_descent
    taken_up = axles.lift_twist * max(1.0 - lightened, 0.0)
    rocking = max(abs(front_side - rear_side) - taken_up, 0.0)
    pitching = math.copysign(rocking * axles.track_per_wheelbase, along)
    return along + pitching, 0.5 * abs(rear_side + front_side) + rocking


@formula
def grip_needed(
    axles: Axles,
    along: float,
    rear_climb: float,
    front_climb: float,
    slope_left: float,
    rolling: float,
    twist: float = 0.0,
) -> float:
    """The friction coefficient that slow, steady driving needs on the axle that needs most.

    The climbs are what each axle rises for a metre that the rear one runs; they differ over a
    crease, and in a turn across a slope. The body's own grade, `along`, shares out the load.
    Each axle holds its own share of the side force, however much load the grade takes off it.
    Only driven wheels pull, against the grade and the `rolling` coefficient; any wheel may brake.
    Across a slope the vehicle crabs, so it climbs more than its path does. The side slope, and the
    `twist` between the axles' own, also load one wheel of a pair, and the pair then grips less.
    """
    rear = axles.rear_share
    on_rear = min(max(rear + axles.shift * along, 0.0), 1.0)
    slope_along = on_rear * rear_climb + (1.0 - on_rear) * front_climb
    level = 1.0 / (1.0 + slope_along**2)
    side = abs(slope_left) * math.sqrt(level)
    per_slope = math.sqrt(1.0 + slope_left**2 * level)
    pull, moved = slope_along * per_slope, axles.shift * along * per_slope
    lighter = min((rear + moved) / rear, (1.0 - rear - moved) / (1.0 - rear))
    share, load = 1.0, 1.0
    resistance = rolling + axles.crab_per_side * side**2
    if pull + resistance > 0.0:
        share = axles.driven_share
        load = share + axles.driven_shift * along * per_slope
        pull += resistance
    one_sided = min(side / axles.lift_side + abs(twist) / axles.lift_twist, 1.0)
    held = load * (1.0 - axles.load_sensitivity * one_sided**2 * load / share)
    pulling = math.sqrt(pull**2 + (share * side) ** 2) / max(held, LEAST_LOAD)
    return max(pulling, side / max(lighter, LEAST_LOAD))
