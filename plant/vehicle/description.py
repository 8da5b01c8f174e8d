"""A vehicle's description, completed with defaults and checked."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Self

from pydantic import model_validator

from navcore.knobs import Knob
from plant.environment import EnvironmentKeys
from plant.vehicle.checks import contradictions
from plant.vehicle.defaults import completed
from plant.vehicle.fields import VehicleFields

_GIVEN = ("curb_mass_kg", "engine.power_w", "motor.power_w", "motor.efficiency_map", "road_load")


class Vehicle(VehicleFields):
    """Everything about one type of vehicle. It names no file that it has not read, so
    `model_dump_json()` is complete. Only `curb_mass_kg` and an `engine` or a `motor` with its
    `power_w` must be given, or a preset under `extends`; the rest has derived defaults.
    """

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, data: Any) -> Any:
        return completed(data) if isinstance(data, dict) else data

    @model_validator(mode="after")
    def _plausible(self) -> Self:
        if contradiction := next(contradictions(self), None):
            raise ValueError(contradiction)
        return self

    @classmethod
    def knobs(cls, prefix: str = "") -> Iterator[Knob]:
        """Most fields are required only once `completed` has filled them in."""
        for row in super().knobs(prefix):
            is_derived = row.default == "required" and not row.key.startswith(_GIVEN, len(prefix))
            yield replace(row, default="derived") if is_derived else row

    def with_values(self, values: Mapping[str, Any], where: str = "setting") -> Self:
        """Another `fuel` makes another engine, of the same power."""
        if "fuel" not in values:
            return super().with_values(values, where)
        refuelled = self.checked({"extends": self, "fuel": values["fuel"]}, where)
        return refuelled.with_values({k: v for k, v in values.items() if k != "fuel"}, where)

    def with_environment(self, environment: EnvironmentKeys) -> Self:
        """A copy in that environment. What it leaves out stays as the vehicle has it."""
        if not (given := environment.environment_values()):
            return self
        return self.model_copy(update={"environment": self.environment.model_copy(update=given)})

    @property
    def unused_environment(self) -> str:
        """A warning if its environment says something that cannot apply to it."""
        if self.engine and self.environment.battery_health not in (None, 1.0):
            return f"{self.name} has an engine, so battery_health changes nothing"
        return ""

    def with_payload(self, payload_kg: float) -> Self:
        return self.with_values({"payload_kg": payload_kg}, self.name)
