"""A vehicle's battery and a table's chargers, in the solver's terms."""

from navcore.errors import warn
from navsim.days.legs import LegPlanner
from navsim.days.tables import ChargerRow
from planners.charging.equipment import MOST_STEPS, Battery, Charger
from plant.charging import charging_steps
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


def charger_of(row: ChargerRow, place: int, plug_in_s: float) -> Charger:
    return Charger(row.site.name, place, row.power_kw, row.plugs, plug_in_s, is_ac=row.is_ac)


def standing_kw(planner: LegPlanner, at_stops: str) -> float:
    """An engine that is off gives no heat, and burns nothing."""
    heating_kw = planner.climate_kw if planner.vehicle.is_electric else 0.0
    return {"heating": heating_kw, "running": planner.running_kw, "off": 0.0}[at_stops]


def warn_if_too_cold(vehicle: Vehicle) -> None:
    if vehicle.is_electric and not vehicle.environment.battery_share("charge"):
        warn(
            f"at {vehicle.environment.air_c:g} °C the battery of '{vehicle.name}' takes no charge; "
            "if it is kept warm, set preconditioned"
        )
