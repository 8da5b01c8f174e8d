"""The tyre that a vehicle has by default: one Magic Formula curve of the combined slip.

Slip is the carcass's deflection, which builds up over the relaxation length. At rest the tyre is
therefore a spring, and a braked vehicle cannot creep.
"""

import math

from navcore.kernels.jit import inline
from plant.dynamics.records import Chassis, Corner, Wheel
from plant.trig import HALF_PI, arctan, sine

SHAPE = 1.35
"""The curve's C: sliding keeps sin(C π / 2) of the peak."""
PEAK_SLIP = SHAPE * math.tan(HALF_PI / SHAPE)
"""Where the force peaks, in units of grip / stiffness."""


@inline
def relax(
    chassis: Chassis, corner: Corner, wheel: Wheel, sideways_mps: float, lead: float, dt_s: float
) -> None:
    """Predict the slips after this substep, if the slip speeds stay."""
    length_m = chassis.relaxation_m
    decay = 1.0 / (length_m + dt_s * abs(wheel.along_mps))
    slip_x = (length_m * wheel.slip_x + dt_s * wheel.slip_mps) * decay
    slip_y = (length_m * wheel.slip_y + dt_s * sideways_mps) * decay
    wheel.slip_per_mps = dt_s * decay
    feel_slips(corner, wheel, slip_x, slip_y, lead)


@inline
def feel_slips(corner: Corner, wheel: Wheel, slip_x: float, slip_y: float, lead: float) -> None:
    """Take up new slips. Damping makes them feel as they will be `lead` substeps on."""
    wheel.felt_x = slip_x + lead * (slip_x - wheel.slip_x)
    wheel.felt_y = slip_y + lead * (slip_y - wheel.slip_y)
    wheel.slip_x, wheel.slip_y = slip_x, slip_y
    wheel.use = slip_use(corner, wheel, wheel.felt_x, wheel.felt_y)


@inline
def slip_use(corner: Corner, wheel: Wheel, slip_x: float, slip_y: float) -> float:
    return (
        math.sqrt(squared_slip(corner, slip_x, slip_y)) * (1.0 / (PEAK_SLIP * wheel.grip)) + 1e-12
    )


@inline
def squared_slip(corner: Corner, slip_x: float, slip_y: float) -> float:
    """Of the combined slip, as the friction that a linear tyre would need for it."""
    across = slip_y * (corner.stiffness_y * corner.side_weight)
    return (slip_x * corner.stiffness_x) ** 2 + across**2


@inline
def generic_forces(corner: Corner, wheel: Wheel, lead: float) -> None:
    slip = wheel.use * PEAK_SLIP
    angle = SHAPE * arctan(slip * (1.0 / SHAPE))
    per_stiffness_n = wheel.peak_n / (wheel.grip * slip) * sine(min(angle, math.pi - angle))
    secant_n = per_stiffness_n * corner.stiffness_x
    wheel.force_x_n = secant_n * wheel.felt_x
    wheel.force_y_n = per_stiffness_n * corner.stiffness_y * wheel.felt_y
    wheel.gain_nspm = secant_n * wheel.slip_per_mps * (1.0 + lead)
