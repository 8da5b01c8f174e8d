"""The one energy model: road loads, what the vehicle can pull, and the ledger.

Every function works in kernels and in plain Python. `plant.energy.setup` builds the records from
a `Vehicle`. Speeds are along the ground; `run_m` and `length_m` are horizontal.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from navcore.arrays import Floats, Record
from navcore.kernels.jit import formula
from plant.constants import ROAD_GRIP
from plant.energy.powertrain import (
    CURVE_POINTS,
    Powertrain,
    battery_power_w,
    fuel_power_w,
    internal_loss_w,
    motor_input_w,
    regen_limit_n,
    sampled,
    tabled_loss_w,
)

REGEN_GRIP_USE = 0.7
"""Recovery may use this share of the grip that the driven wheels have left."""
SLIP_GROWTH = 0.45
"""A Magic Formula tyre slips 1 / (1 - SLIP_GROWTH · use²) times as much as a linear one."""
WARM_UP_S = 300.0
"""The time constant of a cabin or an engine: an estimate, by which both are warm in 15 minutes."""
LAPSE_PER_M = 2.25577e-5
"""In the standard atmosphere, pressure goes with (1 - LAPSE_PER_M · height) to the power 5.2559."""
LOWEST_M, HIGHEST_M = -500.0, 9000.0
FULL_WIND_FROM_MPS = 0.5
"""The wind's force fades out below this speed, so that it never moves a vehicle at rest."""


class Air(NamedTuple):
    """The air that a vehicle meets at one place, going one way."""

    density_share: float  # of the density at sea level
    headwind_mps: float
    crosswind_mps: float


STILL_AIR = Air(1.0, 0.0, 0.0)


class EnergyModel(Record):
    """The fixed numbers of one vehicle type, with its load and in its environment."""

    mass_kg: float
    inertial_mass_kg: float  # with the wheels' spin
    weight_n: float
    rolling: float  # C_rr on firm ground
    rolling_n_per_mps: float
    drag_n_per_mps2: float  # at sea level
    lapse_per_m: float  # 0 where the air's density is fixed
    windy: bool
    wind_east_mps: float  # where the air moves to
    wind_north_mps: float
    most_grip: float  # that water or snow leave; infinite on dry ground
    damping_nspm: float  # force over the speed at which bumps lift the wheels
    brake_force_n: float
    driven_share: float  # of the load, at rest
    driven_shift: float  # load gained by the driven wheels for each newton of forward pull
    slip_stiffness: float  # force over load, per unit of slip
    cornering_stiffness: float
    max_speed_mps: float
    start_j: float
    train: Powertrain
    pull_n: Annotated[Floats, CURVE_POINTS]  # in the strongest gear, by speed


class Ledger(Record):
    """Where the energy went. `source_j` is the sum of the nine entries that follow it."""

    source_j: float  # what left the battery or tank, net of recovery
    rolling_j: float
    drag_j: float
    climb_j: float  # potential energy gained
    kinetic_j: float  # kinetic energy gained; on `full` also that held in the springs
    braking_j: float  # lost in the friction brakes or the engine
    slip_j: float  # lost in the tyres' slip
    damper_j: float  # NaN for a plant without suspension
    powertrain_j: float  # lost between source and wheels, either way
    accessories_j: float

    climate_j: float  # the part of `accessories_j` for heating, cooling and warming up
    warm_up_j: float  # the part of `climate_j` for warming up
    recovered_j: float  # what braking sent back to the battery's terminals
    wheel_positive_j: float
    wheel_negative_j: float
    stored_j: float  # left in the battery or tank; negative where a plan needs more than there is


class MoveCost(Record):
    """The model at one speed, with constant efficiencies: what a search minimises."""

    speed_mps: float
    weight_n: float
    rolling: float
    drag_n: float
    drive_efficiency: float
    regen_efficiency: float  # 0 for an engine
    regen_force_n: float
    overhead_w: float  # accessories and the losses that go with time


@formula
def _density_share(model: EnergyModel, z_m: float) -> float:
    """The standard atmosphere's pressure, by its binomial series: within 0.1% up to 7 km."""
    fall = model.lapse_per_m * (min(z_m, HIGHEST_M) if z_m > LOWEST_M else LOWEST_M)
    return 1.0 - fall * (5.25588 - fall * (11.1842 - fall * (12.1381 - fall * 6.8455)))


@formula
def air_at(model: EnergyModel, z_m: float, east: float, north: float) -> Air:
    """At a height above the sea, for travel along the vector (east, north) of any length."""
    if not model.windy:
        return Air(_density_share(model, z_m), 0.0, 0.0)
    per_length = 1.0 / max(math.sqrt(east**2 + north**2), 1e-12)
    return Air(
        _density_share(model, z_m),
        -(model.wind_east_mps * east + model.wind_north_mps * north) * per_length,
        (model.wind_east_mps * north - model.wind_north_mps * east) * per_length,
    )


@formula
def air_towards(model: EnergyModel, z_m: float, heading_rad: float) -> Air:
    if not model.windy:  # spares the sine and the cosine
        return air_at(model, z_m, 1.0, 0.0)
    return air_at(model, z_m, math.cos(heading_rad), math.sin(heading_rad))


@formula
def drag_force_n(model: EnergyModel, speed_mps: float, air: Air = STILL_AIR) -> float:
    """The resistance that grows with speed, as a magnitude.

    A tailwind at most cancels the air's drag. If it pushed, searches would meet negative losses.
    """
    speed = along_mps = through_air_mps = abs(speed_mps)
    if model.windy:
        felt = min(speed * (1.0 / FULL_WIND_FROM_MPS), 1.0)
        along_mps = max(speed + felt * air.headwind_mps, 0.0)
        through_air_mps = math.sqrt(along_mps**2 + (felt * air.crosswind_mps) ** 2)
    aero_n = model.drag_n_per_mps2 * air.density_share * through_air_mps * along_mps
    return aero_n + model.rolling_n_per_mps * speed


@formula
def unevenness(rear_slope: float, front_slope: float, slope_along: float) -> float:
    """How far the ground's slopes under the axles stray from the line between them, squared."""
    return 0.5 * ((rear_slope - slope_along) ** 2 + (front_slope - slope_along) ** 2)


@formula
def ride_rolling(model: EnergyModel, speed_mps: float, uneven: float) -> float:
    """What bumps add to C_rr: the dampers' loss, for all that does not simulate the dampers."""
    return abs(speed_mps) * uneven * (model.damping_nspm / model.weight_n)


@formula
def available_force_n(model: EnergyModel, speed_mps: float) -> float:
    """What the powertrain pulls in its strongest gear, whatever the grip."""
    return sampled(model.pull_n, abs(speed_mps) * model.train.per_max_speed)


@formula
def traction_limit_n(model: EnergyModel, normal_n: float, grip: float, direction: float) -> float:
    """What the driven wheels grip, pushing forwards (`direction` 1) or backwards (-1)."""
    kept = 1.0 - grip * direction * model.driven_shift
    return grip * normal_n * model.driven_share / max(kept, model.driven_share)


@formula
def max_accel_mps2(
    model: EnergyModel,
    speed_mps: float,
    grade: float,
    rolling: float,
    grip: float,
    air: Air = STILL_AIR,
) -> float:
    """The most that power and grip allow up a grade; negative where it cannot hold its speed."""
    normal_n = model.weight_n / math.sqrt(1.0 + grade**2)
    pull_n = min(available_force_n(model, speed_mps), traction_limit_n(model, normal_n, grip, 1.0))
    resistance_n = normal_n * (rolling + grade) + drag_force_n(model, speed_mps, air)
    return (pull_n - resistance_n) / model.inertial_mass_kg


@formula
def slip_ratio(force_n: float, load_n: float, stiffness: float, grip: float) -> float:
    """The slip (or slip angle) at which tyres under `load_n` give `force_n`, as a magnitude."""
    peak_n = grip * load_n
    used_n = min(abs(force_n), peak_n)
    return used_n * peak_n * grip / (stiffness * (peak_n**2 - SLIP_GROWTH * used_n**2) + 1e-30)


@formula
def cornering_drag_n(
    model: EnergyModel, lateral_mps2: float, normal_n: float, grip: float
) -> float:
    """The drag of tyres that hold `lateral_mps2`, in a curve or across a slope."""
    side_n = abs(model.mass_kg * lateral_mps2)
    return min(side_n, grip * normal_n) * slip_ratio(
        side_n, normal_n, model.cornering_stiffness, grip
    )


@formula
def steady_loss_w(model: EnergyModel, speed_mps: float, force_n: float) -> float:
    """`internal_loss_w` in the gear that the gearbox settles on."""
    if model.train.electric:
        return internal_loss_w(model.train, 0, speed_mps, force_n)
    return tabled_loss_w(model.train, speed_mps, max(force_n, 0.0))


@formula
def warm_up_j(train: Powertrain, time_s: Any) -> Any:
    """What warming up has taken by this time after the start; Python may give many times."""
    return -train.warm_up_j * np.expm1(-time_s / WARM_UP_S)


@formula
def book_warm_up(train: Powertrain, ledger: Ledger, dt_s: float) -> None:
    """It depends on the time alone, so a whole trip's may be booked in one step."""
    left_j = train.warm_up_j - ledger.warm_up_j
    if left_j > 0.0:
        taken_j = -left_j * math.expm1(-dt_s / WARM_UP_S)
        ledger.source_j += taken_j
        ledger.stored_j -= taken_j
        ledger.accessories_j += taken_j
        ledger.climate_j += taken_j
        ledger.warm_up_j += taken_j


@formula
def draw(train: Powertrain, ledger: Ledger, dt_s: float, wheel_w: float, loss_w: float) -> None:
    """Book the source's side of a step in which the powertrain gives the wheels `wheel_w`."""
    if train.electric:
        motor_w = motor_input_w(train, wheel_w, loss_w)
        source_w = battery_power_w(train, motor_w + train.accessories_w)
        ledger.recovered_j -= min(motor_w, 0.0) * dt_s
        delivered_w = wheel_w
    else:
        source_w = fuel_power_w(train, wheel_w, loss_w)
        delivered_w = max(wheel_w, 0.0)
        ledger.braking_j += (delivered_w - wheel_w) * dt_s
    ledger.source_j += source_w * dt_s
    ledger.stored_j -= source_w * dt_s
    ledger.accessories_j += train.accessories_w * dt_s
    ledger.powertrain_j += (source_w - train.accessories_w - delivered_w) * dt_s
    ledger.climate_j += train.climate_w * dt_s
    book_warm_up(train, ledger, dt_s)


@formula
def book_wheel_work(ledger: Ledger, work_j: float) -> None:
    ledger.wheel_positive_j += max(work_j, 0.0)
    ledger.wheel_negative_j += min(work_j, 0.0)


@formula
def spend(
    model: EnergyModel,
    ledger: Ledger,
    dt_s: float,
    run_m: float,
    rise_m: float,
    from_mps: float,
    to_mps: float,
    air: Air = STILL_AIR,
) -> None:
    """Book one straight step on a firm road. `dt_s` must be above 0."""
    grip = min(ROAD_GRIP, model.most_grip)
    spend_on_ground(
        model, ledger, dt_s, run_m, rise_m, from_mps, to_mps, model.rolling, grip, 0.0, air
    )


@formula
def spend_on_ground(
    model: EnergyModel,
    ledger: Ledger,
    dt_s: float,
    run_m: float,
    rise_m: float,
    from_mps: float,
    to_mps: float,
    rolling: float,
    grip: float,
    lateral_mps2: float,
    air: Air = STILL_AIR,
) -> None:
    """Book one step of a motion that is given, whether or not the vehicle can make it.

    `lateral_mps2` is what the tyres hold sideways: v² κ + g_cross.
    """
    path_m = math.sqrt(run_m**2 + rise_m**2)
    per_path = 1.0 / max(path_m, 1e-12)
    per_dt = 1.0 / dt_s
    speed_mps = path_m * per_dt
    normal_n = model.weight_n * max(abs(run_m) * per_path, 0.1)

    rolling_j = rolling * model.weight_n * abs(run_m)
    drag_j = drag_force_n(model, speed_mps, air) * path_m
    climb_j = model.weight_n * rise_m
    kinetic_j = 0.5 * model.inertial_mass_kg * (to_mps**2 - from_mps**2)
    cornering_j = 0.0
    if lateral_mps2 != 0.0:  # for `spend` the compiler leaves this out
        cornering_j = cornering_drag_n(model, lateral_mps2, normal_n, grip) * path_m
    straight_j = rolling_j + drag_j + climb_j + kinetic_j
    work_j = straight_j + cornering_j
    book_wheel_work(ledger, work_j)

    force_n = straight_j * per_path
    driven_n = model.driven_share * normal_n + model.driven_shift * force_n
    pulling_n = max(driven_n, 0.1 * normal_n) if force_n > 0.0 else normal_n
    slip_j = abs(work_j) * slip_ratio(force_n, pulling_n, model.slip_stiffness, grip)
    hub_j = work_j + slip_j

    train = model.train
    powered_j, powered_n = hub_j, work_j * per_path
    if train.electric and hub_j < 0.0:
        room_w = (train.capacity_j - ledger.stored_j) * per_dt
        side_n = model.driven_share * model.mass_kg * lateral_mps2
        spare_n = math.sqrt(max((grip * max(driven_n, 0.0)) ** 2 - side_n**2, 0.0))
        regen_n = min(regen_limit_n(train, speed_mps, room_w), REGEN_GRIP_USE * spare_n)
        powered_j = max(hub_j, -regen_n * path_m)
        powered_n = powered_j * per_path
        # The motor brakes through the driven wheels alone, which slip the more for it.
        more = slip_ratio(powered_n, max(driven_n, 0.1 * normal_n), model.slip_stiffness, grip)
        more_j = -powered_j * max(more + slip_j / work_j, 0.0)
        slip_j, hub_j, powered_j = slip_j + more_j, hub_j + more_j, powered_j + more_j
    loss_w = steady_loss_w(model, speed_mps, powered_n)
    draw(train, ledger, dt_s, powered_j * per_dt, loss_w)

    ledger.rolling_j += rolling_j
    ledger.drag_j += drag_j
    ledger.climb_j += climb_j
    ledger.kinetic_j += kinetic_j
    ledger.slip_j += cornering_j + slip_j
    ledger.braking_j += powered_j - hub_j


@formula
def move_energy_j(cost: MoveCost, length_m: float, rise_m: float, rolling: float) -> float:
    """What a straight move takes from the source: convex in (length, rise), and never less
    than `regen_efficiency · weight_n · rise_m`."""
    path_m = math.sqrt(length_m**2 + rise_m**2)
    work_j = cost.weight_n * (rolling * length_m + rise_m) + cost.drag_n * path_m
    if work_j > 0.0:
        work_j /= cost.drive_efficiency
    else:
        work_j = max(work_j, -cost.regen_force_n * length_m) * cost.regen_efficiency
    return work_j + cost.overhead_w * path_m / cost.speed_mps
