"""A payload, as a mass or as a share of what a vehicle may carry."""

from typing import Self

from pydantic import model_validator

from navcore.errors import InputError
from navcore.knobs import Settings, knob
from plant.vehicle import Vehicle


class Load(Settings):
    payload_kg: float | None = knob(None, "kg", "In place of the vehicle's.", ge=0, le=2e5)
    payload_share: float | None = knob(
        None, "", "The payload as a share of what the gross mass leaves; 1 is full.", ge=0, le=1
    )

    @model_validator(mode="after")
    def _said_once(self) -> Self:
        if self.payload_kg is not None and self.payload_share is not None:
            raise ValueError("payload_kg and payload_share each set the load; keep one")
        return self

    def loaded(self, vehicle: Vehicle) -> Vehicle:
        payload_kg = self.payload_kg
        if self.payload_share is not None:
            if vehicle.gross_mass_kg is None:
                raise InputError(f"payload_share: {vehicle.name} has no gross_mass_kg; give it one")
            payload_kg = self.payload_share * (vehicle.gross_mass_kg - vehicle.curb_mass_kg)
        return vehicle if payload_kg is None else vehicle.with_payload(payload_kg)
