"""The tyre models that a vehicle may choose: `.tir` files, LuGre, the belt, camber and trail.

LuGre is the average lumped model of Canudas-de-Wit and others (2003), in two dimensions. Its
state is kept as the slip that gives the same force in the linear range: the bristles' mean
deflection over half the patch. Their stiffness is then the tyre's own, over half the patch.
"""

import math

from navcore.kernels.jit import inline, stage
from plant.dynamics.records import LUGRE, MEASURED, Body, Chassis, Corner, Detail, Wheel
from plant.dynamics.wheels.generic_tyre import (
    PEAK_SLIP,
    feel_slips,
    generic_forces,
    relax,
    slip_use,
)
from plant.records import WHEELS
from plant.trig import clamp
from plant.tyres.magic_formula import symmetric_forces, trail_share

LEAST_BELT_LOAD = 0.2
"""Of the static load. A wheel that is lighter still keeps the relaxation lengths of this one."""
CRAWL_MPS = 1.0
"""Below this speed the trail fades, as the patch no longer has a leading edge."""


@stage
def detailed_forces(detail: Detail, chassis: Chassis, body: Body, lead: float, dt_s: float) -> None:
    """What `relax` and `generic_forces` do for the generic tyre, and the aligning moment."""
    body.aligning_nm = 0.0
    if detail.belt_y_m > 0.0:  # the damping for rest fades twice as fast, or it would hide the lag
        lead *= lead * dt_s / chassis.tyre_damping_s
    for i in range(chassis.wheels):
        corner, wheel = chassis.corners[i], body.wheels[i]
        # A leaning tyre pushes as it would at a slip angle, so its thrust saturates with the rest.
        sideways_mps = wheel.camber_slip * abs(wheel.along_mps) - wheel.across_mps
        if detail.law == LUGRE:
            _lugre_forces(detail, corner, wheel, sideways_mps, lead, dt_s)
        else:
            if detail.belt_y_m > 0.0:
                _relax_belt(detail, corner, wheel, sideways_mps, lead, dt_s)
            else:
                relax(chassis, corner, wheel, sideways_mps, lead, dt_s)
            if detail.law == MEASURED:
                _measured_forces(detail, chassis, corner, wheel, lead)
            else:
                generic_forces(corner, wheel, lead)
        if corner.trail_m > 0.0:
            wheel.aligning_nm = -_trail_m(detail, chassis, corner, wheel) * wheel.force_y_n
            body.aligning_nm += wheel.aligning_nm


@stage
def _mean_decay(x: float) -> float:
    """The mean of exp(-t) for t from 0 to x."""
    x = max(x, 1e-9)
    return -math.expm1(-x) / x


@inline
def _lagged(
    slip: float, slip_mps: float, renewal_mps: float, length_m: float, dt_s: float
) -> tuple[float, float]:
    """The exact step of length · slip' = slip speed - renewal · slip, and its gain."""
    per_mps = dt_s / length_m * _mean_decay(renewal_mps * dt_s / length_m)
    return slip + per_mps * (slip_mps - renewal_mps * slip), per_mps


@inline
def _belt_m(detail: Detail, corner: Corner, wheel: Wheel) -> tuple[float, float]:
    """A relaxation length is the slip stiffness, which goes with load, over the carcass's rate."""
    share = max(wheel.load_n / corner.static_n, LEAST_BELT_LOAD)
    return share * detail.belt_x_m, share * detail.belt_y_m


@inline
def _relax_belt(
    detail: Detail, corner: Corner, wheel: Wheel, sideways_mps: float, lead: float, dt_s: float
) -> None:
    (along_m, across_m), speed = _belt_m(detail, corner, wheel), abs(wheel.along_mps)
    slip_x, wheel.slip_per_mps = _lagged(wheel.slip_x, wheel.slip_mps, speed, along_m, dt_s)
    slip_y, _ = _lagged(wheel.slip_y, sideways_mps, speed, across_m, dt_s)
    feel_slips(corner, wheel, slip_x, slip_y, lead)


@inline
def _measured_forces(
    detail: Detail, chassis: Chassis, corner: Corner, wheel: Wheel, lead: float
) -> None:
    count = WHEELS / chassis.wheels
    x_n, y_n = symmetric_forces(
        detail.formula, wheel.load_n / count, wheel.felt_x, wheel.felt_y, wheel.grip
    )
    wheel.force_x_n, wheel.force_y_n = count * x_n, count * y_n
    secant_n = wheel.peak_n * corner.stiffness_x / (wheel.grip * max(wheel.use * PEAK_SLIP, 1.0))
    wheel.gain_nspm = secant_n * wheel.slip_per_mps * (1.0 + lead)


@inline
def _renewal_mps(sliding_mps: float, rim_mps: float) -> float:
    """Bristles lose their deflection by sliding, and by leaving the patch. The second is weighted
    so that the steady force is that of a whole patch of them, under an even pressure."""
    saturation = max(2.0 * sliding_mps / (abs(rim_mps) + 1e-9), 1e-6)
    mean = _mean_decay(saturation)
    return sliding_mps + 0.5 * abs(rim_mps) * saturation * mean / (1.0 - mean)


@stage
def _lugre_forces(
    detail: Detail, corner: Corner, wheel: Wheel, sideways_mps: float, lead: float, dt_s: float
) -> None:
    """A belt is a spring in series with the bristles, so their lengths add up."""
    sliding_mps = math.sqrt(wheel.slip_mps**2 + sideways_mps**2)
    stribeck = math.exp(-((sliding_mps / detail.stribeck_mps) ** detail.stribeck_exponent))
    friction = detail.sliding_share + (1.0 - detail.sliding_share) * stribeck
    friction *= detail.static_ratio * wheel.grip
    half_m, (along_m, across_m) = 0.5 * detail.patch_m, _belt_m(detail, corner, wheel)
    renewal_x = _renewal_mps(corner.stiffness_x * sliding_mps / friction, wheel.rim_mps)
    friction /= corner.side_weight
    renewal_y = _renewal_mps(corner.stiffness_y * sliding_mps / friction, wheel.rim_mps)
    slip_x, per_mps = _lagged(wheel.slip_x, wheel.slip_mps, renewal_x, half_m + along_m, dt_s)
    slip_y, _ = _lagged(wheel.slip_y, sideways_mps, renewal_y, half_m + across_m, dt_s)

    damping = detail.damping_spm * half_m / dt_s
    damping_x, damping_y = damping + lead * corner.stiffness_x, damping + lead * corner.stiffness_y
    x = corner.stiffness_x * slip_x + damping_x * (slip_x - wheel.slip_x)
    y = corner.stiffness_y * slip_y + damping_y * (slip_y - wheel.slip_y)
    # The ground's grip is the most that any tyre gets from it, also when parked or at a crawl.
    held = min(wheel.grip / math.sqrt(x * x + (corner.side_weight * y) ** 2 + 1e-30), 1.0)
    load_n = wheel.peak_n / wheel.grip
    wheel.force_x_n = load_n * (held * x + detail.viscous_spm * wheel.slip_mps)
    wheel.force_y_n = load_n * (held * y + detail.viscous_spm * sideways_mps)
    wheel.gain_nspm = load_n * ((corner.stiffness_x + damping_x) * per_mps + detail.viscous_spm)
    wheel.slip_x, wheel.slip_y, wheel.slip_per_mps = slip_x, slip_y, per_mps
    speed = max(abs(wheel.along_mps), CRAWL_MPS)
    wheel.use = slip_use(corner, wheel, wheel.slip_mps / speed, sideways_mps / speed)


@inline
def _trail_m(detail: Detail, chassis: Chassis, corner: Corner, wheel: Wheel) -> float:
    """Behind the patch's centre: by the file's own curve, or else by the brush model's."""
    if detail.has_trail_curve:
        per_tyre = chassis.wheels / WHEELS
        slip = wheel.use * PEAK_SLIP / corner.stiffness_y  # as a slip angle, at a grip of 1
        share = trail_share(detail.formula, wheel.load_n * per_tyre, slip)
        share /= trail_share(detail.formula, corner.static_n * per_tyre, 0.0)
    else:
        sliding = min(wheel.use, 1.0)
        share = (1.0 - sliding) ** 3 / (1.0 - sliding + sliding**2 / 3.0)
        share *= math.sqrt(wheel.load_n / corner.static_n)  # as the patch's length
    return corner.trail_m * share * clamp(wheel.along_mps * (1.0 / CRAWL_MPS), -1.0, 1.0)
