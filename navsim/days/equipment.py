"""A vehicle's battery and a table's chargers, in the solver's terms."""

from navcore.errors import warn
from navsim.days.legs import LegPlanner
from navsim.days.reading.tables import ChargerRow
from planners.charging.equipment import Charger
from plant.vehicle import Vehicle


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
