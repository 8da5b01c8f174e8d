"""Vehicles as they are driven: with the `vehicle` knobs, the weather and a stop's load."""

from navsim.crowd.setup.knobs import CrowdSettings
from navsim.fleet.speeds import check_cruise_speed
from plant.vehicle import Vehicle


class EffectiveVehicles:
    """Gives the same object for the same arguments, which plants and routers are quick to find."""

    def __init__(self, settings: CrowdSettings) -> None:
        self._settings = settings
        self._known: dict[tuple[int, float | None], tuple[Vehicle, Vehicle]] = {}

    def __call__(self, vehicle: Vehicle, payload_kg: float | None = None) -> Vehicle:
        key = id(vehicle), payload_kg
        if key not in self._known:
            if payload_kg is None:
                effective = self._settings.applied_to(vehicle)
                check_cruise_speed(effective)
            elif (effective := self(vehicle)).payload_kg != payload_kg:
                effective = effective.with_payload(payload_kg)
            self._known[key] = vehicle, effective
        return self._known[key][1]
