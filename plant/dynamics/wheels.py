"""Tyre forces and wheel spin.

Slip is the carcass's deflection, which builds up over the relaxation length. At rest the tyre is
therefore a spring, and a braked vehicle cannot creep. Spin is implicit in that spring, and
predicted from the last slip speed, so that it is stable without adding false inertia.
"""

import math

from navcore.arrays import Records
from navcore.jit import inline, stage
from plant.dynamics.records import Body, Chassis, Corner, Wheel
from plant.energy import Ledger
from plant.records import PlantModel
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
def steer_wheels(model: PlantModel, chassis: Chassis, body: Body) -> None:
    """Ackermann steering: every wheel rolls about the bicycle's centre of turn."""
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


@inline
def _forces(
    tyres: Records | None, chassis: Chassis, corner: Corner, wheel: Wheel, x: float, y: float
) -> tuple[float, float, float]:
    """The forces at slips `x` and `y`, and the secant of the first against its slip."""
    per_grip = 1.0 / wheel.grip
    scaled_x, scaled_y = x * corner.stiffness_x * per_grip, y * corner.stiffness_y * per_grip
    slip = math.sqrt(scaled_x**2 + scaled_y**2) + 1e-12
    wheel.use = slip * (1.0 / PEAK_SLIP)
    if tyres is not None:  # noqa: SIM102 (Numba drops this branch only if it stands alone)
        if chassis.measured_tyre >= 0:
            count = 4.0 / chassis.wheels
            force_x, force_y = symmetric_forces(
                tyres[chassis.measured_tyre], wheel.load_n / count, x, y, wheel.grip
            )
            secant = wheel.peak_n * corner.stiffness_x * per_grip / max(slip, 1.0)
            return count * force_x, count * force_y, secant
    angle = SHAPE * arctan(slip * (1.0 / SHAPE))
    secant = wheel.peak_n * sine(min(angle, math.pi - angle)) / slip
    return secant * scaled_x, secant * scaled_y, secant * corner.stiffness_x * per_grip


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
    per_dt, length_m = 1.0 / dt_s, chassis.relaxation_m
    # Only a tyre that hardly rolls needs damping; rolling relaxes it anyway.
    fade = 3.0 * chassis.tyre_damping_s * body.speed_mps / length_m
    lead = chassis.tyre_damping_s * per_dt / (1.0 + fade * fade)
    drive_w = brake_w = regen_w = rolling_w = slip_w = 0.0
    for i in range(chassis.wheels):
        corner, wheel = chassis.corners[i], body.wheels[i]
        decay = 1.0 / (length_m + dt_s * abs(wheel.along_mps))
        slip_x = (length_m * wheel.slip_x + dt_s * wheel.slip_mps) * decay
        slip_y = (length_m * wheel.slip_y - dt_s * wheel.across_mps) * decay
        felt_x = slip_x + lead * (slip_x - wheel.slip_x)
        felt_y = slip_y + lead * (slip_y - wheel.slip_y)
        force_x, force_y, secant = _forces(tyres, chassis, corner, wheel, felt_x, felt_y)

        rolling_n = wheel.rolling * wheel.load_n
        stiffness = secant * dt_s * decay * (1.0 + lead)
        holding_n = body.holding_n * direction
        inertia = corner.rim_mass_kg * per_dt
        rim_mps, force_x, resisted_n = _spin(
            wheel, inertia, stiffness, force_x, force_y, rolling_n, holding_n
        )
        slip_mps = rim_mps - wheel.along_mps
        _deflect(corner, wheel, slip_x + dt_s * decay * (slip_mps - wheel.slip_mps), slip_y)
        wheel.rim_mps, wheel.slip_mps = rim_mps, slip_mps
        wheel.force_x_n, wheel.force_y_n = force_x, force_y

        rolled_w = rolling_n * abs(rim_mps)
        drive_w += wheel.drive_n * rim_mps
        brake_w += resisted_n * rim_mps - rolled_w
        regen_w += wheel.regen_n * abs(rim_mps)
        rolling_w += rolled_w
        slip_w += force_x * slip_mps - force_y * wheel.across_mps
    ledger.rolling_j += rolling_w * dt_s
    ledger.slip_j += slip_w * dt_s
    return drive_w, brake_w, regen_w


@inline
def _spin(
    wheel: Wheel,
    inertia: float,
    stiffness: float,
    force_x: float,
    force_y: float,
    rolling_n: float,
    holding_n: float,
) -> tuple[float, float, float]:
    """The new rim speed, the tyre's force at that speed, and the friction that resisted.

    `inertia` and `stiffness` are in newtons for each m/s that the rim's speed changes.
    """
    friction_n = wheel.brake_n + rolling_n
    low_n, high_n = -friction_n - max(holding_n, 0.0), friction_n - min(holding_n, 0.0)
    predicted_mps = wheel.along_mps + wheel.slip_mps
    free_n = inertia * wheel.rim_mps + wheel.drive_n
    turning_n = free_n - force_x + stiffness * predicted_mps
    resisted_n = clamp(turning_n, low_n, high_n)
    rim_mps = (turning_n - resisted_n) / (inertia + stiffness)
    corrected_n = force_x + stiffness * (rim_mps - predicted_mps)
    most_squared = max(wheel.peak_n**2 - force_y**2, force_x**2)
    if corrected_n**2 > most_squared:  # the straight line has left the tyre's curve
        corrected_n = math.copysign(math.sqrt(most_squared), corrected_n)
        resisted_n = clamp(free_n - corrected_n, low_n, high_n)
        rim_mps = (free_n - corrected_n - resisted_n) / inertia
    return rim_mps, corrected_n, resisted_n


@inline
def _deflect(corner: Corner, wheel: Wheel, slip_x: float, slip_y: float) -> None:
    most = PEAK_SLIP * wheel.grip * (1.0 + WIND_UP_PER_MPS * abs(wheel.along_mps))
    squared = (slip_x * corner.stiffness_x) ** 2 + (slip_y * corner.stiffness_y) ** 2
    if wheel.load_n <= 0.0:
        slip_x = slip_y = 0.0
    elif squared > most * most:
        scale = most / math.sqrt(squared)
        slip_x, slip_y = slip_x * scale, slip_y * scale
    wheel.slip_x, wheel.slip_y = slip_x, slip_y
