"""Legs as kernels read them: from the table at a load, or from what was priced."""

import math

import numpy as np

from navcore.arrays import Float32s, Records
from navcore.kernels.jit import formula, inline, stage
from planners.charging.legs import DIP, ENERGY, LENGTH, PER_LOAD, RISE, TIME
from planners.charging.records import (
    NEVER_S,
    NONE,
    ChargingWorkspace,
    Control,
    LegRecord,
    LegValues,
    VehicleModel,
)


@formula
def leg_key(group: int, places: int, origin: int, destination: int) -> int:
    return (group * places + origin) * places + destination


@inline
def table_leg(
    table: Float32s, vehicle: VehicleModel, origin: int, destination: int, load_kg: float
) -> LegValues:
    cell = vehicle.first_cell + (origin * vehicle.places + destination) * vehicle.cell_size
    time_s, length_m = _at(table, cell + TIME), _at(table, cell + LENGTH)
    energy, dip, rise = _at(table, cell + ENERGY), _at(table, cell + DIP), _at(table, cell + RISE)
    for level in range(vehicle.load_count - 1):
        share = (load_kg - vehicle.loads_kg[level]) * vehicle.per_span[level]
        cell += PER_LOAD
        next_energy = _at(table, cell + ENERGY)
        next_dip, next_rise = _at(table, cell + DIP), _at(table, cell + RISE)
        if share <= 1 or level == vehicle.load_count - 2:
            energy += share * (next_energy - energy)
            dip += share * (next_dip - dip)
            rise += share * (next_rise - rise)
            break
        energy, dip, rise = next_energy, next_dip, next_rise
    return time_s, length_m, energy, max(dip, energy, 0.0), max(rise, -energy, 0.0)


@inline
def _at(table: Float32s, index: int) -> float:
    return np.float64(table[np.uint64(index)])


@inline
def find_leg(
    work: ChargingWorkspace, vehicle: VehicleModel, origin: int, destination: int, load_kg: float
) -> LegValues:
    if len(work.priced) == 0 or origin == destination:
        return table_leg(work.table, vehicle, origin, destination, load_kg)
    control = work.control[0]
    return _priced_leg(work.table, work.priced, control, vehicle, origin, destination, load_kg)


@stage
def _priced_leg(
    table: Float32s,
    priced: Records,
    control: Control,
    vehicle: VehicleModel,
    origin: int,
    destination: int,
    load_kg: float,
) -> LegValues:
    """The price at the nearest load, moved to this load as the table moves."""
    time_s, length_m, energy, dip, rise = table_leg(table, vehicle, origin, destination, load_kg)
    row = _nearest(priced, leg_key(vehicle.group, vehicle.places, origin, destination), load_kg)
    if row == NONE:
        more_kj = control.margin_kj_per_m * length_m
        return time_s * (1 + control.time_margin), length_m, energy + more_kj, dip + more_kj, rise
    leg = priced[row].leg
    _, _, energy_then, dip_then, rise_then = table_leg(
        table, vehicle, origin, destination, priced[row].load_kg
    )
    energy = leg.energy_kj + (energy - energy_then)
    dip, rise = leg.dip_kj + (dip - dip_then), leg.rise_kj + (rise - rise_then)
    return leg.time_s, leg.length_m, energy, max(dip, energy, 0.0), max(rise, -energy, 0.0)


@inline
def _nearest(priced: Records, key: int, load_kg: float) -> int:
    low, high = 0, len(priced)
    while low < high:
        middle = (low + high) // 2
        if priced[middle].key < key:
            low = middle + 1
        else:
            high = middle
    nearest, least_kg = NONE, math.inf
    while low < len(priced) and priced[low].key == key:
        if abs(priced[low].load_kg - load_kg) < least_kg:
            nearest, least_kg = low, abs(priced[low].load_kg - load_kg)
        low += 1
    return nearest


@inline
def store(record: LegRecord, leg: LegValues) -> None:
    record.time_s, record.length_m, record.energy_kj, record.dip_kj, record.rise_kj = leg


@inline
def stored(record: LegRecord) -> LegValues:
    return record.time_s, record.length_m, record.energy_kj, record.dip_kj, record.rise_kj


@inline
def driving_cost(vehicle: VehicleModel, leg: LegValues) -> float:
    """Without `per_s` for its time."""
    return leg_cost(vehicle, leg) - vehicle.per_s * min(leg[0], NEVER_S)


@inline
def leg_cost(vehicle: VehicleModel, leg: LegValues) -> float:
    time_s, length_m, energy_kj, _, _ = leg
    timed = vehicle.per_driven_s * min(time_s, NEVER_S)
    return timed + vehicle.per_m * length_m + vehicle.per_kj * energy_kj


@inline
def need_before(vehicle: VehicleModel, leg: LegRecord, need_kj: float) -> float:
    """The charge to leave with, so as to keep the reserve and arrive with `need_kj`."""
    need_kj = max(vehicle.reserve_kj + leg.dip_kj, need_kj + leg.energy_kj)
    return need_kj if need_kj <= vehicle.capacity_kj - leg.rise_kj else math.inf
