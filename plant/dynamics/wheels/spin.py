"""Steering, and the wheels' spin under their tyres' forces.

Spin is implicit in the tyre's spring, and predicted from the last slip speed, so that it is
stable without adding false inertia.
"""

import math

from navcore.arrays import Records
from navcore.kernels.jit import inline, stage
from plant.contact import steered
from plant.dynamics.records import Body, Chassis, Corner, Wheel
from plant.dynamics.wheels.detailed_tyres import detailed_forces
from plant.dynamics.wheels.generic_tyre import PEAK_SLIP, generic_forces, relax, squared_slip
from plant.energy.model import Ledger
from plant.records import Command, PlantModel
from plant.trig import clamp, cosine, sine

LEAST_GRIP = 1e-3
WIND_UP_PER_MPS = 3.0
"""At rest the carcass deflects no further than its peak; rolling lets slip grow past that."""


@inline
def steer_wheels(
    model: PlantModel, chassis: Chassis, body: Body, command: Command, dt_s: float
) -> None:
    steer_rad = steered(model, body.steer_rad, command, dt_s)
    if steer_rad == body.steer_rad:
        return
    body.steer_rad = steer_rad
    sin, cos = sine(body.steer_rad), cosine(body.steer_rad)
    for i in range(chassis.wheels // 2):
        wheel = body.wheels[i]
        wheel.cos_steer, wheel.sin_steer = ackermann(model, chassis.corners[i], cos, sin)


@inline
def ackermann(model: PlantModel, corner: Corner, cos: float, sin: float) -> tuple[float, float]:
    """The way that a wheel points, to roll about the centre of turn of a bicycle so steered."""
    ahead, left = model.wheelbase_m * cos - corner.y_m * sin, model.wheelbase_m * sin
    scale = 1.0 / math.sqrt(ahead**2 + left**2)
    return ahead * scale, left * scale


@inline
def set_load(corner: Corner, wheel: Wheel, load_n: float) -> None:
    wheel.load_n = load_n
    sensitivity = max(corner.peak_base - corner.peak_fade_per_n * load_n, 0.5 * corner.peak_base)
    wheel.peak_n = wheel.grip * load_n * sensitivity


@stage
def roll_wheels(
    details: Records | None,
    chassis: Chassis,
    body: Body,
    ledger: Ledger,
    direction: float,
    dt_s: float,
) -> tuple[float, float, float]:
    """Update each wheel's slip, spin and forces, and book rolling and slip.

    Gives the powers of the drive, of all braking, and of the part of it that is recovery.
    """
    per_dt = 1.0 / dt_s
    # Only a tyre that hardly rolls needs damping; rolling relaxes it anyway.
    fade = 3.0 * chassis.tyre_damping_s * body.speed_mps / chassis.relaxation_m
    lead = chassis.tyre_damping_s * per_dt / (1.0 + fade * fade)
    _find_forces(details, chassis, body, lead, dt_s)

    drive_w = brake_w = regen_w = rolling_w = 0.0
    slip_w = -body.aligning_nm * body.spin_rps[2]
    for i in range(chassis.wheels):
        corner, wheel = chassis.corners[i], body.wheels[i]
        rolling_n = wheel.rolling * wheel.load_n
        inertia, holding_n = corner.rim_mass_kg * per_dt, body.holding_n * direction
        resisted_n = _spin(corner, wheel, inertia, rolling_n, holding_n)
        _deflect(corner, wheel)

        rolled_w = rolling_n * abs(wheel.rim_mps)
        drive_w += wheel.drive_n * wheel.rim_mps
        brake_w += resisted_n * wheel.rim_mps - rolled_w
        regen_w += wheel.regen_n * abs(wheel.rim_mps)
        rolling_w += rolled_w
        slip_w += wheel.force_x_n * wheel.slip_mps - wheel.force_y_n * wheel.across_mps
    ledger.rolling_j += rolling_w * dt_s
    ledger.slip_j += slip_w * dt_s
    return drive_w, brake_w, regen_w


@inline
def _find_forces(
    details: Records | None, chassis: Chassis, body: Body, lead: float, dt_s: float
) -> None:
    if details is not None:  # noqa: SIM102 (Numba drops this branch only if it stands alone)
        if chassis.detail >= 0:
            detailed_forces(details[chassis.detail], chassis, body, lead, dt_s)
            return
    # One loop for each stage lets the processor work on several wheels at once.
    for i in range(chassis.wheels):
        wheel = body.wheels[i]
        relax(chassis, chassis.corners[i], wheel, -wheel.across_mps, lead, dt_s)
    for i in range(chassis.wheels):
        generic_forces(chassis.corners[i], body.wheels[i], lead)


@inline
def _spin(
    corner: Corner, wheel: Wheel, inertia: float, rolling_n: float, holding_n: float
) -> float:
    """Find the rim's speed together with the tyre's force, and give the friction that resisted.

    `inertia` is in newtons for each m/s that the rim's speed changes.
    """
    friction_n, stiffness = wheel.brake_n + rolling_n, wheel.gain_nspm
    low_n, high_n = -friction_n - max(holding_n, 0.0), friction_n - min(holding_n, 0.0)
    predicted_mps = wheel.along_mps + wheel.slip_mps
    free_n = inertia * wheel.rim_mps + wheel.drive_n
    turning_n = free_n - wheel.force_x_n + stiffness * predicted_mps
    resisted_n = clamp(turning_n, low_n, high_n)
    rim_mps = (turning_n - resisted_n) * (1.0 / (inertia + stiffness))
    force_n = wheel.force_x_n + stiffness * (rim_mps - predicted_mps)
    side_n = corner.side_weight * wheel.force_y_n
    most_squared = max(wheel.peak_n**2 - side_n**2, wheel.force_x_n**2)
    if force_n**2 > most_squared:  # the straight line has left the tyre's curve
        force_n = math.copysign(math.sqrt(most_squared), force_n)
        resisted_n = clamp(free_n - force_n, low_n, high_n)
        rim_mps = (free_n - force_n - resisted_n) / inertia
    wheel.slip_x += wheel.slip_per_mps * (rim_mps - predicted_mps)
    wheel.rim_mps, wheel.slip_mps, wheel.force_x_n = rim_mps, rim_mps - wheel.along_mps, force_n
    return resisted_n


@inline
def _deflect(corner: Corner, wheel: Wheel) -> None:
    """Keep the carcass's deflection within what the ground can hold."""
    most = PEAK_SLIP * wheel.grip * (1.0 + WIND_UP_PER_MPS * abs(wheel.along_mps))
    squared = squared_slip(corner, wheel.slip_x, wheel.slip_y)
    if wheel.load_n <= 0.0:
        wheel.slip_x = wheel.slip_y = 0.0
    elif squared > most * most:
        scale = most / math.sqrt(squared)
        wheel.slip_x, wheel.slip_y = wheel.slip_x * scale, wheel.slip_y * scale
