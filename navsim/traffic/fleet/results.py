"""What a fleet on roads has come to: in total, and for each vehicle."""

import math
from typing import Any

import numpy as np

from navcore.arrays import Ints
from navcore.io.tables.writer import Columns
from navsim.fleet.stops import stop_results
from navsim.fleet.stops.stop_keeper import PlannedLeg
from navsim.traffic.fleet.plans.planning import PlannedDay
from navsim.traffic.fleet.tours import Tours
from navsim.traffic.results import amounts
from navsim.traffic.rules.records import Status
from plant.energy.fuels import amount_totals
from plant.records import DIVERGED, EMPTY, ROLLED_OVER


def totals(tours: Tours, is_done: bool) -> dict[str, Any]:
    traffic, driver = tours.traffic, tours.driver
    cars, status = traffic.sim.cars[driver.cars], driver.plants.states["status"]
    energy = amount_totals(amounts(traffic, driver.cars))
    return {
        "fleet_vehicles": len(cars),
        "fleet_arrived": int((cars["status"] == Status.ARRIVED).sum()),
        "fleet_distance_km": float(cars["distance_m"].sum()) / 1000,
        "fleet_energy_kj": float(traffic.tables.ledgers["source_j"][driver.cars].sum()) / 1000,
        "planned_energy_kj": sum(plan.energy_kj for plan in _plans(tours, is_done)),
        "lowest_charge": float(tours.lowest_charges.min(initial=1.0)),
        "rollovers": int((status == ROLLED_OVER).sum()),
        "empty": int((status == EMPTY).sum()),
        "diverged": int((status == DIVERGED).sum()),
        "turns_in_road": driver.turns.count,
        "pull_overs": driver.room.pull_overs,
        **stop_results.totals(tours.keeper, traffic.time_s, energy),
    }


def vehicle_columns(tours: Tours, cars: Ints, is_done: bool) -> Columns:
    """A row for each of these cars, which is blank for one that is not the fleet's."""
    slot_of = {car: slot for slot, car in enumerate(tours.driver.cars.tolist())}
    slots = [slot_of.get(car, -1) for car in cars.tolist()]

    def column(values: Any) -> Any:
        return np.append(values, math.nan)[slots]

    days, keeper = [tour.day for tour in tours.tours], tours.keeper
    plans = _plans(tours, is_done)
    stored_j = tours.traffic.tables.ledgers["stored_j"][tours.driver.cars]
    return {
        "reason": [_reason(tours, slot) if slot >= 0 else "" for slot in slots],
        "planned_time_s": column([plan.time_s for plan in plans]),
        "planned_energy_kj": column([plan.energy_kj for plan in plans]),
        "charge": column(stored_j / [day.router.vehicle.capacity_j for day in days]),
        "lowest_charge": column(tours.lowest_charges),
        "payload_kg": column([keeper.vehicle(slot).payload_kg for slot in range(len(days))]),
        **stop_results.vehicle_columns(keeper, slots, tours.traffic.time_s),
    }


def _plans(tours: Tours, is_done: bool) -> list[PlannedDay | PlannedLeg]:
    """Once a shift is over, its plan ends where the vehicles are."""
    cut_short = stop_results.planned_so_far(tours.keeper, tours.traffic.time_s) if is_done else {}
    return [cut_short.get(slot, tour.day) for slot, tour in enumerate(tours.tours)]


def _reason(tours: Tours, slot: int) -> str:
    """Why it has not arrived."""
    if tours.tours[slot].reason or tours.is_over[slot]:
        return tours.tours[slot].reason
    if not tours.has_begun[slot]:
        return "it has not departed"
    return "it is at a stop" if tours.keeper.is_halted(slot) else "it is under way"
