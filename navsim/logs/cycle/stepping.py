"""The kernel that sums the energy over a trace, and checks that the vehicle can follow it."""

import math
from enum import IntEnum

from navcore.arrays import Int8, Record, Records
from navcore.kernels.jit import kernel, stage
from plant.energy.model import (
    Air,
    EnergyModel,
    Ledger,
    air_towards,
    available_force_n,
    drag_force_n,
    max_accel_mps2,
    spend_on_ground,
    traction_limit_n,
)

LONGEST_STEP_S = 1.001
"""Longer steps are split, as drag and efficiency are far from linear in speed."""


class Bound(IntEnum):
    """What keeps the vehicle from the speed that is asked for."""

    NONE = 0
    POWER = 1
    GRIP = 2
    TOP_SPEED = 3
    BRAKES = 4
    CHARGE = 5


class CycleRow(Record):
    """A row of the trace, and the totals up to it."""

    time_s: float
    speed_mps: float
    grade: float
    paused: bool
    altitude_m: float
    heading_rad: float

    distance_m: float  # along the road
    height_m: float  # above the start
    energy_j: float
    stored_j: float
    reached_mps: float  # by a driver who keeps as close to the trace as the vehicle allows
    bound: Int8


@kernel
def drive_rows(model: EnergyModel, ledger: Ledger, grip: float, rows: Records) -> None:
    """Go on from the first row, whose totals are given."""
    for index in range(1, len(rows)):
        before, row = rows[index - 1], rows[index]
        row.distance_m, row.height_m = before.distance_m, before.height_m
        if row.paused:
            row.reached_mps = min(row.speed_mps, model.max_speed_mps)
        else:
            _drive_step(model, ledger, grip, before, row)
        row.energy_j, row.stored_j = ledger.source_j, ledger.stored_j
        if ledger.stored_j < 0.0:
            row.bound = Bound.CHARGE.value


@stage
def _drive_step(
    model: EnergyModel, ledger: Ledger, grip: float, before: CycleRow, row: CycleRow
) -> None:
    pieces = math.ceil((row.time_s - before.time_s) / LONGEST_STEP_S)
    dt_s = (row.time_s - before.time_s) / pieces
    gain_mps = (row.speed_mps - before.speed_mps) / pieces
    row.reached_mps, row.bound = before.reached_mps, Bound.NONE.value
    air = air_towards(model, row.altitude_m, row.heading_rad)
    for piece in range(pieces):
        from_mps = before.speed_mps + piece * gain_mps
        to_mps = from_mps + gain_mps
        path_m = 0.5 * (from_mps + to_mps) * dt_s
        run_m = path_m / math.sqrt(1.0 + row.grade**2)
        rise_m = run_m * row.grade
        spend_on_ground(
            model, ledger, dt_s, run_m, rise_m, from_mps, to_mps, model.rolling, grip, 0.0, air
        )
        row.distance_m += path_m
        row.height_m += rise_m
        _follow(model, grip, air, row, dt_s, to_mps)


@stage
def _follow(
    model: EnergyModel, grip: float, air: Air, row: CycleRow, dt_s: float, wanted_mps: float
) -> None:
    """Bring `row.reached_mps` as near to `wanted_mps` as the vehicle can."""
    speed_mps = row.reached_mps
    normal_n = model.weight_n / math.sqrt(1.0 + row.grade**2)
    fastest_mps = speed_mps + dt_s * max_accel_mps2(
        model, speed_mps, row.grade, model.rolling, grip, air
    )
    resistance_n = normal_n * (model.rolling + row.grade) + drag_force_n(model, speed_mps, air)
    braking_n = min(model.brake_force_n, grip * normal_n) + resistance_n
    slowest_mps = speed_mps - dt_s * braking_n / model.inertial_mass_kg

    row.reached_mps = max(min(wanted_mps, fastest_mps, model.max_speed_mps), slowest_mps, 0.0)
    if row.reached_mps > wanted_mps:
        row.bound = Bound.BRAKES.value
    elif row.reached_mps == wanted_mps:
        row.bound = Bound.NONE.value
    elif row.reached_mps == model.max_speed_mps:
        row.bound = Bound.TOP_SPEED.value
    elif traction_limit_n(model, normal_n, grip, 1.0) < available_force_n(model, speed_mps):
        row.bound = Bound.GRIP.value
    else:
        row.bound = Bound.POWER.value
