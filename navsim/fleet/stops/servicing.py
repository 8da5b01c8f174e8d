"""What a stop does to a vehicle: how long it stays, what it draws meanwhile, and its charging."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from navsim.fleet.schema import AtStops
from navsim.fleet.stops.visits import Visit
from planners.charging.equipment import MOST_STEPS, Battery, Charger, charge_curve
from plant.energy.charging import charging_steps
from plant.energy.setup import energy_model, standing_ledger
from plant.plants import Plants
from plant.vehicle import Vehicle


def battery_of(vehicle: Vehicle, reserve: float) -> Battery:
    """Or its tank."""
    capacity_kj, battery = vehicle.capacity_j / 1000, vehicle.battery
    if battery is None or not vehicle.is_electric:
        return Battery(capacity_kj, vehicle.charge, reserve)
    return Battery(
        capacity_kj,
        vehicle.charge,
        reserve,
        charging_steps(vehicle, MOST_STEPS),
        battery.charger_efficiency,
        ac_kw=battery.ac_charge_w / 1000,
    )


def change_vehicle(plants: Plants, slot: int, vehicle: Vehicle) -> None:
    """Give a plant that stands another load. It settles on its springs, and keeps its ledger."""
    index = plants.vehicle_index(vehicle)
    state = plants.states[slot]
    state["vehicle"], steer_rad = index, float(state["steer_rad"])
    plants.place(slot, state["x_m"], state["y_m"], state["heading_rad"])
    state["steer_rad"] = steer_rad


class Stay(NamedTuple):
    """One visit's times, in seconds from the episode's begin."""

    start_s: float
    """Of the service: inside the window, unless it is late."""
    leave_s: float
    plugged_s: float
    """When charging begins."""
    curve: tuple[list[float], list[float]] | None
    """The battery's energy in kJ, against the seconds since `plugged_s`. None without charging."""

    def stored_kj(self, time_s: float) -> float:
        assert self.curve is not None
        return float(np.interp(time_s - self.plugged_s, self.curve[1], self.curve[0]))


@dataclass(frozen=True)
class Servicing:
    """The same for a vehicle with any load."""

    battery: Battery
    standing_kw: float
    is_running: bool
    """Whether the plant goes on drawing `standing_kw` by itself."""

    @classmethod
    def of(cls, vehicle: Vehicle, at_stops: AtStops) -> "Servicing":
        model = energy_model(vehicle)
        standing_w = {
            "running": standing_ledger(model, 1.0).source_j,
            "heating": model.train.climate_w if vehicle.is_electric else 0.0,
            "off": 0.0,
        }[at_stops]
        return cls(battery_of(vehicle, 0.0), float(standing_w) / 1000, at_stops == "running")

    def stay(self, visit: Visit, arrive_s: float, stored_kj: float) -> Stay:
        """Charging runs alongside the dwell: up to `charge_to`, or else for as long as the vehicle
        stays anyway, or else until it is full."""
        start_s = max(arrive_s, visit.earliest_s)
        leave_s, plugged_s = max(start_s + visit.dwell_s, visit.until_s), start_s + visit.plug_in_s
        if not (curve := self._curve(visit)):
            return Stay(start_s, leave_s, plugged_s, None)
        energies_kj, times_s = curve
        from_kj = stored_kj - self.standing_kw * (plugged_s - arrive_s)
        to_kj = self.battery.capacity_kj * (1.0 if visit.charge_to is None else visit.charge_to)
        if to_kj <= from_kj:
            return Stay(start_s, leave_s, plugged_s, None)
        corners_kj = [from_kj, *(kj for kj in energies_kj if from_kj < kj < to_kj), to_kj]
        corners_s = np.interp(corners_kj, energies_kj, times_s)
        corners_s -= corners_s[0]
        if visit.charge_to is not None or not (visit.dwell_s or visit.until_s):
            leave_s = max(leave_s, plugged_s + float(corners_s[-1]))
        return Stay(start_s, leave_s, plugged_s, (corners_kj, corners_s.tolist()))

    def stored_after_kj(self, stay: Stay, arrive_s: float, stored_kj: float) -> float:
        if stay.curve and stay.leave_s > stay.plugged_s:
            return stay.stored_kj(stay.leave_s)
        return stored_kj - self.standing_kw * (stay.leave_s - arrive_s)

    def _curve(self, visit: Visit) -> tuple[list[float], list[float]] | None:
        if not (visit.power_kw and self.battery.curve_kw):
            return None
        charger = Charger(visit.name, 0, visit.power_kw, is_ac=visit.ac)
        return charge_curve(self.battery, charger, self.standing_kw)


@dataclass
class Forecast:
    """A day as it will go if nobody holds the vehicle up, worked out leg by leg."""

    servicing: Servicing
    time_s: float
    stored_kj: float
    payload_kg: float | None = None
    """None until a stop has changed it."""
    standing_s: float = 0.0

    @property
    def charge(self) -> float | None:
        """Of a battery, on which recovery and the reserve depend."""
        battery = self.servicing.battery
        return min(max(self.stored_kj / battery.capacity_kj, 0), 1) if battery.curve_kw else None

    def drive(self, time_s: float, energy_kj: float, visit: Visit) -> None:
        arrive_s, stored_kj = self.time_s + time_s, self.stored_kj - energy_kj
        stay = self.servicing.stay(visit, arrive_s, stored_kj)
        self.time_s, self.standing_s = stay.leave_s, self.standing_s + stay.leave_s - arrive_s
        self.stored_kj = self.servicing.stored_after_kj(stay, arrive_s, stored_kj)
        self.payload_kg = self.payload_kg if visit.payload_kg is None else visit.payload_kg
