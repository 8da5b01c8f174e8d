"""Builds the energy model's records from a vehicle, and reads ledgers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from navcore.arrays import Floats, Record, Records
from navcore.kernels.jit import kernel
from plant.constants import OFF_ROAD_GRIP, RPM
from plant.energy.climate import climate_load
from plant.energy.model import (
    LAPSE_PER_M,
    REGEN_GRIP_USE,
    STILL_AIR,
    Air,
    EnergyModel,
    Ledger,
    MoveCost,
    drag_force_n,
    spend,
    spend_on_ground,
    traction_limit_n,
)
from plant.energy.powertrain import (
    CURVE_POINTS,
    TABLE_FORCES,
    TABLE_SPEEDS,
    Powertrain,
    choose_gear,
    gear_force_n,
    internal_loss_w,
    regen_limit_n,
)
from plant.environment import Environment
from plant.tyres.tyre import Tyre
from plant.vehicle import Vehicle
from plant.vehicle.parts import Battery, EfficiencyMap, Engine, Motor, curve_at

TYPICAL_GRADE = 0.08
"""The climb and the descent that a search's constant efficiencies are fitted to."""
RIDE_FIT = 0.97
"""Fitted to `full` on 1 m lidar, where the six presets give 0.89 to 1.05."""
MOST_CLIMATE_SHARE = 0.5
"""Of the power that the accessories leave, so that some is always left to drive with."""
_UNIT = np.linspace(0.0, 1.0, CURVE_POINTS)


def blank(kind: type[Record]) -> Any:
    """One zeroed record whose fields are attributes in Python too, as they are in kernels."""
    return kind.zeros(1).view(np.recarray)[0]


def energy_model(vehicle: Vehicle) -> EnergyModel:
    """With the vehicle's payload, charge and environment."""
    model = blank(EnergyModel)
    tyres = vehicle.tyres
    model.mass_kg = vehicle.mass_kg
    model.inertial_mass_kg = vehicle.mass_kg + 4 * tyres.spin_inertia_kgm2 / tyres.radius_m**2
    model.weight_n = vehicle.weight_n
    model.rolling = vehicle.rolling
    model.rolling_n_per_mps = vehicle.rolling_n_per_mps
    _set_weather(model, vehicle.environment, vehicle.drag_coefficient * vehicle.frontal_area_m2)
    model.damping_nspm = _ride_damping_nspm(vehicle)
    model.brake_force_n = vehicle.brake_force_n
    model.driven_share, model.driven_shift = vehicle.driven_load
    model.slip_stiffness, model.cornering_stiffness = _tyre_stiffnesses(vehicle)
    model.max_speed_mps = vehicle.max_speed_mps
    model.start_j = vehicle.charge * vehicle.capacity_j
    _set_powertrain(model.train, vehicle)
    _tabulate(model)
    return model


def energy_models(vehicles: Sequence[Vehicle]) -> Records:
    """An array with the `EnergyModel` of each vehicle."""
    models = EnergyModel.zeros(len(vehicles))
    for index, vehicle in enumerate(vehicles):
        models[index] = energy_model(vehicle)
    return models


def new_ledger(model: EnergyModel) -> Ledger:
    """An empty ledger for a motion that `spend` books, with the charge of the start."""
    ledger = blank(Ledger)
    ledger.stored_j, ledger.damper_j = model.start_j, math.nan
    return ledger


def warmed_up(model: EnergyModel) -> EnergyModel:
    """A copy for a piece out of the middle of a trip, which pays for no warming up."""
    warm: Any = np.array([model], EnergyModel.dtype).view(np.recarray)[0]
    warm.train.warm_up_j = 0.0
    return warm


def warm_up_entries(taken_j: Any) -> dict[str, Any]:
    """What `book_warm_up` adds to a ledger's entries, for an amount or an array of them."""
    spent = ("source_j", "accessories_j", "climate_j", "warm_up_j")
    return {**dict.fromkeys(spent, taken_j), "stored_j": -taken_j}


def standing_ledger(model: EnergyModel, duration_s: float) -> Ledger:
    """What accessories, heating and an idling engine take at a stop, once all is warm."""
    ledger = blank(Ledger)
    ledger.damper_j = math.nan
    if duration_s > 0:
        spend(warmed_up(model), ledger, duration_s, 0.0, 0.0, 0.0, 0.0)
    return ledger


def ledger_kj(ledgers: Any) -> dict[str, float]:
    """The entries of a ledger, or the sums over an array of them, in kJ.

    An entry that none of them models is left out.
    """
    columns = {name: np.atleast_1d(ledgers[name]) for name in Ledger.dtype.names or ()}
    return {
        name.removesuffix("_j") + "_kj": float(np.nansum(column)) / 1000
        for name, column in columns.items()
        if not (len(column) and np.isnan(column).all())
    }


def move_cost(
    model: EnergyModel, speed_mps: float, grip: float = OFF_ROAD_GRIP, air: Air = STILL_AIR
) -> MoveCost:
    """Constant efficiencies that match the model on the flat and on a typical grade either way."""
    cost, model = blank(MoveCost), warmed_up(model)
    cost.speed_mps, cost.weight_n, cost.rolling = speed_mps, model.weight_n, model.rolling
    cost.drag_n = drag_force_n(model, speed_mps, air)
    flat_wheel_w, flat_w = _steady_powers_w(model, speed_mps, 0.0, grip, air)
    up_wheel_w, up_w = _steady_powers_w(model, speed_mps, TYPICAL_GRADE, grip, air)
    # The bounds keep the cost convex where an odd efficiency curve makes the fit meaningless.
    least_overhead_w = model.train.accessories_w
    per_wheel_w = (up_w - flat_w) / (up_wheel_w - flat_wheel_w)
    per_wheel_w = max(min(per_wheel_w, (flat_w - least_overhead_w) / flat_wheel_w), 1.0)
    cost.drive_efficiency = 1 / per_wheel_w
    cost.overhead_w = max(flat_w - per_wheel_w * flat_wheel_w, least_overhead_w)
    if model.train.electric:
        gripped_n = traction_limit_n(model, model.weight_n, REGEN_GRIP_USE * grip, -1.0)
        cost.regen_force_n = min(regen_limit_n(model.train, speed_mps, math.inf), gripped_n)
        braking_n = min(TYPICAL_GRADE * model.weight_n, cost.regen_force_n)
        descent = (braking_n + flat_wheel_w / speed_mps) / model.weight_n
        _, down_w = _steady_powers_w(model, speed_mps, -descent, grip, air)
        recovered = (cost.overhead_w - down_w) / max(braking_n * speed_mps, 1e-9)
        cost.regen_efficiency = min(max(recovered, 0.0), 1.0) if braking_n else 0.0
    return cost


def _steady_powers_w(
    model: EnergyModel, speed_mps: float, grade: float, grip: float, air: Air
) -> tuple[float, float]:
    """At the wheels and at the source, with an empty battery."""
    ledger = blank(Ledger)
    run_m = speed_mps / math.hypot(1, grade)
    spend_on_ground(
        model, ledger, 1.0, run_m, run_m * grade, speed_mps, speed_mps, model.rolling, grip, 0.0,
        air,
    )  # fmt: skip
    return ledger.wheel_positive_j + ledger.wheel_negative_j, ledger.source_j


def _set_weather(model: EnergyModel, environment: Environment, drag_area_m2: float) -> None:
    model.drag_n_per_mps2 = 0.5 * environment.sea_level_density_kgpm3 * drag_area_m2
    model.lapse_per_m = LAPSE_PER_M if environment.air_density_kgpm3 is None else 0.0
    model.wind_east_mps, model.wind_north_mps = environment.wind_velocity_mps
    model.windy = any(environment.wind_velocity_mps)
    model.most_grip = environment.most_grip


def _ride_damping_nspm(vehicle: Vehicle) -> float:
    """Real ground shakes the body near its resonance. The loss there is set by the springs and
    the mass, and hardly by the dampers: softer ones move more."""
    springs = vehicle.suspension
    give_m_per_n = 1 / (2 * (springs.front_rate_npm + springs.rear_rate_npm))
    give_m_per_n += 1 / (4 * vehicle.tyres.vertical_rate_npm)
    return RIDE_FIT * math.sqrt((vehicle.mass_kg - 4 * springs.unsprung_mass_kg) / give_m_per_n)


def _tyre_stiffnesses(vehicle: Vehicle) -> tuple[float, float]:
    tyres, rear = vehicle.tyres, vehicle.rear_load_share
    if tyres.coefficients:
        return Tyre(tyres.coefficients).stiffnesses(vehicle.weight_n / 4)
    compliance = 1 - rear + rear / tyres.rear_stiffness_ratio
    return tyres.slip_stiffness, tyres.cornering_stiffness / compliance


def _set_powertrain(train: Powertrain, vehicle: Vehicle) -> None:
    line = vehicle.driveline
    ratios = np.array([*line.gears, line.reverse_gear]) * line.final_drive
    train.top_gear = len(line.gears) - 1
    train.reduction_per_m[: len(ratios)] = ratios / vehicle.tyres.radius_m
    train.driveline_efficiency = line.efficiency
    train.capacity_j = vehicle.capacity_j
    train.per_rated_w = 1 / vehicle.power_w
    train.per_max_speed = 1 / vehicle.max_speed_mps
    train.per_launch_force = 1 / vehicle.launch_force_n
    if vehicle.engine:
        _set_accessories(train, vehicle, vehicle.power_w)
        _set_engine(train, vehicle.engine)
    elif vehicle.motor and vehicle.battery:
        kept_w = vehicle.accessories_w + vehicle.motor.stall_loss_w
        battery = _chilled(vehicle.battery, vehicle.environment, kept_w)
        _set_accessories(train, vehicle, battery.max_discharge_w - vehicle.motor.stall_loss_w)
        _set_motor(train, vehicle.motor, battery)


def _set_accessories(train: Powertrain, vehicle: Vehicle, supply_w: float) -> None:
    steady_w, train.warm_up_j = climate_load(vehicle)
    train.climate_w = min(steady_w, MOST_CLIMATE_SHARE * (supply_w - vehicle.accessories_w))
    train.accessories_w = vehicle.accessories_w + train.climate_w


def _chilled(battery: Battery, environment: Environment, kept_w: float) -> Battery:
    """The battery's limits and loss in the cold, which takes nothing from the first `kept_w`."""
    share = environment.battery_share
    withheld_w = (1 - share("discharge")) * (battery.max_discharge_w - kept_w)
    further_loss = (share("resistance") - 1) * (1 - battery.efficiency)
    return battery.model_copy(
        update={
            "max_discharge_w": battery.max_discharge_w - withheld_w,
            "max_charge_w": battery.max_charge_w * share("charge"),
            "efficiency": max(battery.efficiency - further_loss, 0.5),
        }
    )


def _set_engine(train: Powertrain, engine: Engine) -> None:
    limit_rps, stall_rps = engine.torque_curve[-1][0] * RPM, engine.stall_rpm * RPM
    train.loss_factor[:] = 1 / curve_at(engine.efficiency, _UNIT**2)
    train.per_limit_rps = 1 / limit_rps
    train.friction_nm[:] = curve_at(engine.friction_curve, _UNIT * limit_rps / RPM)
    train.idle_rps = engine.torque_curve[0][0] * RPM
    idle_friction_nm = curve_at(engine.friction_curve, engine.torque_curve[0][0])
    train.idle_friction_w = float(idle_friction_nm) * train.idle_rps
    train.upshift_rps = engine.upshift_rpm * RPM
    train.pump_nm_per_rps2 = float(engine.torque_nm(stall_rps)) / stall_rps**2
    train.stall_ratio, train.coupling_ratio = engine.stall_ratio, engine.coupling_ratio
    train.shaft_torque_nm[:] = _full_load_nm(engine, train.pump_nm_per_rps2, _UNIT * limit_rps)
    train.shaft_torque_nm[-1] = 0.0  # the rev limiter


def _full_load_nm(engine: Engine, pump_nm_per_rps2: float, shaft_rps: Floats) -> Floats:
    """The inverse of `engine_speed_rps`: the engine holds its stall speed until coupling."""
    engine_rps = np.linspace(engine.stall_rpm * RPM, shaft_rps[-1], 4 * CURVE_POINTS)
    torque_nm = engine.torque_nm(engine_rps)
    filled = np.minimum(torque_nm / (pump_nm_per_rps2 * engine_rps**2), 1.0)
    turbine_rps = np.maximum.accumulate(engine_rps * (1 - filled * (1 - engine.coupling_ratio)))
    stall_nm = engine.stall_ratio * torque_nm[0]
    return np.interp(shaft_rps, np.r_[0.0, turbine_rps], np.r_[stall_nm, torque_nm])


def _set_motor(train: Powertrain, motor: Motor, battery: Battery) -> None:
    train.electric, train.has_map = True, motor.efficiency_map is not None
    if motor.efficiency_map:
        shaft_w, input_w = _set_motor_map(train, motor.efficiency_map, motor.torque_nm)
        train.loss_factor[:] = train.regen_efficiency[:] = 1.0
    else:
        train.loss_factor[:] = 1 / curve_at(motor.efficiency, _UNIT**2)
        train.regen_efficiency[:] = curve_at(motor.regen_efficiency or motor.efficiency, _UNIT**2)
        shaft_w = _UNIT**2 * motor.power_w
        input_w = shaft_w * train.loss_factor
    # The limit is on power alone, so it must suit the least efficient point that reaches it.
    spare_w = max(battery.max_discharge_w - train.accessories_w - motor.stall_loss_w, 0.0)
    over = input_w > spare_w
    by_battery_w = shaft_w[over] * spare_w / input_w[over]
    train.motor_torque_nm = motor.torque_nm
    train.motor_power_w = np.min(by_battery_w, initial=motor.power_w)
    peak_n = motor.torque_nm * train.reduction_per_m[0]
    train.stall_loss_w_per_n2 = motor.stall_loss_w / peak_n**2
    charging_w = min(battery.max_charge_w / train.regen_efficiency.max(), motor.power_w)
    train.regen_power_w = charging_w / train.driveline_efficiency
    train.regen_force_n = motor.regen_share * peak_n
    train.battery_efficiency = battery.efficiency


def _set_motor_map(
    train: Powertrain, measured: EfficiencyMap, peak_nm: float
) -> tuple[Floats, Floats]:
    """Fill the loss table, and give the shaft's and the input's power at its points."""
    top_rps = train.reduction_per_m[0] / train.per_max_speed
    speed_rps = np.linspace(0, 1, TABLE_SPEEDS) ** 2 * top_rps
    torque_nm = np.linspace(0, 1, TABLE_FORCES) ** 2 * peak_nm
    shaft_w = np.outer(speed_rps, torque_nm)
    input_w = shaft_w / measured.at(speed_rps / RPM, torque_nm)
    train.loss_table_w[:] = input_w - shaft_w
    return shaft_w, input_w


@kernel
def _tabulate(model: EnergyModel) -> None:
    train = model.train
    for point in range(CURVE_POINTS):
        speed_mps = model.max_speed_mps * point / (CURVE_POINTS - 1)
        strongest = choose_gear(train, speed_mps, math.inf)
        model.pull_n[point] = gear_force_n(train, strongest, speed_mps)
    if train.electric:
        return
    for row in range(TABLE_SPEEDS):
        speed_mps = model.max_speed_mps * (row / (TABLE_SPEEDS - 1)) ** 2
        for column in range(TABLE_FORCES):
            force_n = (column / (TABLE_FORCES - 1)) ** 2 / train.per_launch_force
            gear = choose_gear(train, speed_mps, force_n)
            train.loss_table_w[row, column] = internal_loss_w(train, gear, speed_mps, force_n)
