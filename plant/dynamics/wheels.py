"""Tyre forces and wheel spin.

Slip is the carcass's deflection, which builds up over the relaxation length. At rest the tyre is
therefore a spring, and a braked vehicle cannot creep. Spin is implicit in that spring, and
predicted from the last slip speed, so that it is stable without adding false inertia.
"""

import math

from navcore.arrays import Records
from navcore.kernels.jit import inline, stage
from plant.contact import steered
from plant.dynamics.records import Body, Chassis, Corner, Wheel
from plant.energy import Ledger
from plant.records import WHEELS, Command, PlantModel
from plant.trig import HALF_PI, arctan, clamp, cosine, sine
from plant.tyres.magic_formula import symmetric_forces

SHAPE = 1.35
"""The generic tyre's C: sliding keeps sin(C π / 2) of the peak."""
PEAK_SLIP = SHAPE * math.tan(HALF_PI / SHAPE)
"""Where the force peaks, in units of grip / stiffness."""
LEAST_GRIP = 1e-3
WIND_UP_PER_MPS = 3.0
"""At rest the carcass deflects no further than its peak; rolling lets slip grow past that."""


@inline
def steer_wheels(
    model: PlantModel, chassis: Chassis, body: Body, command: Command, dt_s: float
) -> None:
    """Ackermann steering: every wheel rolls about the bicycle's centre of turn."""
    steer_rad = steered(model, body.steer_rad, command, dt_s)
    if steer_rad == body.steer_rad:
        return
    body.steer_rad = steer_rad
    sin, cos = sine(body.steer_rad), cosine(body.steer_rad)
    for i in range(chassis.wheels // 2):
        wheel = body.wheels[i]
        ahead = model.wheelbase_m * cos - chassis.corners[i].y_m * sin
        left = model.wheelbase_m * sin
        scale = 1.0 / math.sqrt(ahead**2 + left**2)
        wheel.cos_steer, wheel.sin_steer = ahead * scale, left * scale


@inline
def set_load(corner: Corner, wheel: Wheel, load_n: float) -> None:
    wheel.load_n = load_n
    sensitivity = max(corner.peak_base - corner.peak_fade_per_n * load_n, 0.5 * corner.peak_base)
    wheel.peak_n = wheel.grip * load_n * sensitivity


@stage
def roll_wheels(
    tyres: Records | None,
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
    # One loop for each stage lets the processor work on several wheels at once.
    for i in range(chassis.wheels):
        _predict_slip(chassis, chassis.corners[i], body.wheels[i], lead, dt_s)
    for i in range(chassis.wheels):
        _find_forces(tyres, chassis, chassis.corners[i], body.wheels[i])

    drive_w = brake_w = regen_w = rolling_w = slip_w = 0.0
    for i in range(chassis.wheels):
        corner, wheel = chassis.corners[i], body.wheels[i]
        rolling_n, stiffness = wheel.rolling * wheel.load_n, wheel.secant_n * wheel.slip_per_mps
        inertia, holding_n = corner.rim_mass_kg * per_dt, body.holding_n * direction
        resisted_n = _spin(wheel, inertia, stiffness * (1.0 + lead), rolling_n, holding_n)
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
def _predict_slip(chassis: Chassis, corner: Corner, wheel: Wheel, lead: float, dt_s: float) -> None:
    """The slips after this substep if the slip speed stays, and how they feel with damping."""
    length_m = chassis.relaxation_m
    decay = 1.0 / (length_m + dt_s * abs(wheel.along_mps))
    slip_x = (length_m * wheel.slip_x + dt_s * wheel.slip_mps) * decay
    slip_y = (length_m * wheel.slip_y - dt_s * wheel.across_mps) * decay
    wheel.felt_x = slip_x + lead * (slip_x - wheel.slip_x)
    wheel.felt_y = slip_y + lead * (slip_y - wheel.slip_y)
    wheel.slip_x, wheel.slip_y, wheel.slip_per_mps = slip_x, slip_y, dt_s * decay
    squared = (wheel.felt_x * corner.stiffness_x) ** 2 + (wheel.felt_y * corner.stiffness_y) ** 2
    wheel.use = math.sqrt(squared) * (1.0 / (PEAK_SLIP * wheel.grip)) + 1e-12


@inline
def _find_forces(tyres: Records | None, chassis: Chassis, corner: Corner, wheel: Wheel) -> None:
    slip = wheel.use * PEAK_SLIP
    if tyres is not None:  # noqa: SIM102 (Numba drops this branch only if it stands alone)
        if chassis.measured_tyre >= 0:
            tyre, count = tyres[chassis.measured_tyre], WHEELS / chassis.wheels
            x_n, y_n = symmetric_forces(
                tyre, wheel.load_n / count, wheel.felt_x, wheel.felt_y, wheel.grip
            )
            wheel.force_x_n, wheel.force_y_n = count * x_n, count * y_n
            wheel.secant_n = wheel.peak_n * corner.stiffness_x / (wheel.grip * max(slip, 1.0))
            return
    angle = SHAPE * arctan(slip * (1.0 / SHAPE))
    per_stiffness_n = wheel.peak_n / (wheel.grip * slip) * sine(min(angle, math.pi - angle))
    wheel.secant_n = per_stiffness_n * corner.stiffness_x
    wheel.force_x_n = wheel.secant_n * wheel.felt_x
    wheel.force_y_n = per_stiffness_n * corner.stiffness_y * wheel.felt_y


@inline
def _spin(
    wheel: Wheel, inertia: float, stiffness: float, rolling_n: float, holding_n: float
) -> float:
    """Find the rim's speed together with the tyre's force, and give the friction that resisted.

    `inertia` and `stiffness` are in newtons for each m/s that the rim's speed changes.
    """
    friction_n = wheel.brake_n + rolling_n
    low_n, high_n = -friction_n - max(holding_n, 0.0), friction_n - min(holding_n, 0.0)
    predicted_mps = wheel.along_mps + wheel.slip_mps
    free_n = inertia * wheel.rim_mps + wheel.drive_n
    turning_n = free_n - wheel.force_x_n + stiffness * predicted_mps
    resisted_n = clamp(turning_n, low_n, high_n)
    rim_mps = (turning_n - resisted_n) * (1.0 / (inertia + stiffness))
    force_n = wheel.force_x_n + stiffness * (rim_mps - predicted_mps)
    most_squared = max(wheel.peak_n**2 - wheel.force_y_n**2, wheel.force_x_n**2)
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
    squared = (wheel.slip_x * corner.stiffness_x) ** 2 + (wheel.slip_y * corner.stiffness_y) ** 2
    if wheel.load_n <= 0.0:
        wheel.slip_x = wheel.slip_y = 0.0
    elif squared > most * most:
        scale = most / math.sqrt(squared)
        wheel.slip_x, wheel.slip_y = wheel.slip_x * scale, wheel.slip_y * scale
