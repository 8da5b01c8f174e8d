"""Engines and motors: what they pull in each gear, and what that takes from the tank or battery.

Forces are at the driven wheels' rims. The engine and the converter are quasi-static: their speeds
follow at once from the road speed, the gear and the torque.
"""

import math
from typing import Annotated

from navcore.arrays import Float32s, Floats, Record
from navcore.kernels.jit import formula

GEAR_SLOTS = 19
"""Forward gears, and reverse after the last of them."""
CURVE_POINTS = 128
TABLE_SPEEDS, TABLE_FORCES = 64, 32
TORQUE_RESERVE = 0.9
"""A gear is held while the demand stays below this share of what it can pull."""


class Powertrain(Record):
    """The fixed numbers of a powertrain. Curves are sampled evenly from 0."""

    electric: bool
    top_gear: int
    reduction_per_m: Annotated[Floats, GEAR_SLOTS]  # gearbox input rad/s for each m/s
    driveline_efficiency: float
    accessories_w: float  # with `climate_w`
    climate_w: float  # heating or cooling, once the cabin has its temperature
    warm_up_j: float  # what getting warm (or cool) takes from the source in all
    capacity_j: float
    per_rated_w: float
    per_max_speed: float
    per_launch_force: float
    # By the square roots of the shares of top speed and launch force. For an engine it is
    # `internal_loss_w` in the gear of `choose_gear`, and for a motor the loss in its map.
    loss_table_w: Annotated[Float32s, TABLE_SPEEDS, TABLE_FORCES]
    loss_factor: Annotated[Floats, CURVE_POINTS]  # 1 / efficiency, by sqrt(share of rated power)

    # Combustion
    per_limit_rps: float  # 1 / the speed at the end of the two curves
    shaft_torque_nm: Annotated[Floats, CURVE_POINTS]  # behind the converter, at full load
    friction_nm: Annotated[Floats, CURVE_POINTS]
    idle_rps: float
    idle_friction_w: float
    upshift_rps: float
    pump_nm_per_rps2: float
    stall_ratio: float
    coupling_ratio: float

    # Electric
    has_map: bool
    motor_torque_nm: float
    motor_power_w: float  # within the battery's limit
    stall_loss_w_per_n2: float
    regen_efficiency: Annotated[Floats, CURVE_POINTS]  # by sqrt(share of rated power)
    regen_force_n: float
    regen_power_w: float  # at the wheels
    battery_efficiency: float


@formula
def _below(place: float, points: int) -> int:
    """The index of the interval that holds `place`. Even NaN gives one that exists."""
    return max(min(int(place), points - 2), 0)


@formula
def sampled(curve: Floats, position: float) -> float:
    """An evenly sampled curve's value at `position`, from 0 to 1; level beyond 1."""
    place = min(1.0, position) * (CURVE_POINTS - 1)
    index = _below(place, CURVE_POINTS)
    return curve[index] + (place - index) * (curve[index + 1] - curve[index])


@formula
def tabled_loss_w(train: Powertrain, speed_mps: float, force_n: float) -> float:
    row = math.sqrt(min(1.0, abs(speed_mps) * train.per_max_speed)) * (TABLE_SPEEDS - 1)
    column = math.sqrt(min(1.0, abs(force_n) * train.per_launch_force)) * (TABLE_FORCES - 1)
    i, j = _below(row, TABLE_SPEEDS), _below(column, TABLE_FORCES)
    table = train.loss_table_w
    slower = float(table[i, j]) + (column - j) * float(table[i, j + 1] - table[i, j])
    faster = float(table[i + 1, j]) + (column - j) * float(table[i + 1, j + 1] - table[i + 1, j])
    return slower + (row - i) * (faster - slower)


@formula
def gear_force_n(train: Powertrain, gear: int, speed_mps: float) -> float:
    """The most that one gear pulls."""
    reduction = train.reduction_per_m[gear]
    shaft_rps = abs(speed_mps) * reduction
    if train.electric:
        torque_nm = min(train.motor_torque_nm, train.motor_power_w / max(shaft_rps, 1e-9))
    else:
        torque_nm = sampled(train.shaft_torque_nm, shaft_rps * train.per_limit_rps)
    return torque_nm * reduction * train.driveline_efficiency


@formula
def choose_gear(train: Powertrain, speed_mps: float, force_n: float) -> int:
    """The highest gear that pulls `force_n` without labouring, or else the strongest."""
    strongest, most_n = 0, 0.0
    for gear in range(train.top_gear, -1, -1):
        pull_n = gear_force_n(train, gear, speed_mps)
        turning = abs(speed_mps) * train.reduction_per_m[gear] >= train.upshift_rps
        if turning and TORQUE_RESERVE * pull_n > force_n:
            return gear
        if pull_n > most_n:
            strongest, most_n = gear, pull_n
    return strongest


@formula
def engine_speed_rps(train: Powertrain, shaft_rps: float, shaft_nm: float) -> float:
    """How fast the engine must turn for the converter to pass this torque.

    The pump takes K ω² until the coupling point, while the torque ratio falls linearly to 1.
    Beyond it the torque fades linearly with slip. Both laws are quadratic in ω.
    """
    demand = shaft_nm / train.pump_nm_per_rps2
    fade = shaft_rps * (train.stall_ratio - 1.0) / train.coupling_ratio
    multiplying = fade + math.sqrt(fade**2 + 4.0 * train.stall_ratio * demand)
    coupled = shaft_rps + math.sqrt(shaft_rps**2 + 4.0 * (1.0 - train.coupling_ratio) * demand)
    return max(0.5 * multiplying / train.stall_ratio, 0.5 * coupled, train.idle_rps)


@formula
def internal_loss_w(train: Powertrain, gear: int, speed_mps: float, force_n: float) -> float:
    """An engine's friction and its converter's slip, or what a motor loses beside its curve."""
    if train.electric:
        mapped_w = tabled_loss_w(train, speed_mps, force_n) if train.has_map else 0.0
        return mapped_w + train.stall_loss_w_per_n2 * force_n**2
    reduction = train.reduction_per_m[gear]
    shaft_rps = abs(speed_mps) * reduction
    shaft_nm = max(force_n, 0.0) / (reduction * train.driveline_efficiency)
    engine_rps = engine_speed_rps(train, shaft_rps, shaft_nm)
    spent = min(shaft_rps / (engine_rps * train.coupling_ratio), 1.0)
    engine_nm = shaft_nm / (train.stall_ratio - (train.stall_ratio - 1.0) * spent)
    friction_nm = sampled(train.friction_nm, engine_rps * train.per_limit_rps)
    return (engine_nm + friction_nm) * engine_rps - shaft_nm * shaft_rps


@formula
def loss_factor(train: Powertrain, power_w: float) -> float:
    return sampled(train.loss_factor, math.sqrt(abs(power_w) * train.per_rated_w))


@formula
def shaft_power_w(train: Powertrain, wheel_w: float) -> float:
    efficiency = train.driveline_efficiency
    return wheel_w * (1.0 / efficiency if wheel_w > 0.0 else efficiency)


@formula
def fuel_power_w(train: Powertrain, wheel_w: float, loss_w: float) -> float:
    """On the overrun the wheels turn the engine, and its fuel falls to that of idling."""
    load_w = max(shaft_power_w(train, wheel_w) + loss_w, train.idle_friction_w)
    load_w += train.accessories_w
    return load_w * loss_factor(train, load_w)


@formula
def motor_input_w(train: Powertrain, wheel_w: float, loss_w: float) -> float:
    """Negative while recovering. Braking never draws power, as the friction brakes are free."""
    shaft_w = shaft_power_w(train, wheel_w)
    if wheel_w >= 0.0:
        return shaft_w * loss_factor(train, shaft_w) + loss_w
    efficiency = sampled(train.regen_efficiency, math.sqrt(-shaft_w * train.per_rated_w))
    return min(shaft_w * efficiency + loss_w, 0.0)


@formula
def battery_power_w(train: Powertrain, terminal_w: float) -> float:
    efficiency = train.battery_efficiency
    return terminal_w * (1.0 / efficiency if terminal_w > 0.0 else efficiency)


@formula
def regen_limit_n(train: Powertrain, speed_mps: float, room_w: float) -> float:
    """The motor's braking, within the charging limit and the power the battery has room for."""
    power_w = min(train.regen_power_w, max(room_w, 0.0) + train.accessories_w)
    return min(train.regen_force_n, power_w / max(abs(speed_mps), 1e-9))
