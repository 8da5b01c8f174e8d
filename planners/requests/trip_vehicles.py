"""The vehicle, payload and charge that the rows of a trips table may each give."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from navcore.errors import InputError, errors_within
from navcore.io.tables.cells import BLANKS, Table

if TYPE_CHECKING:
    from plant.vehicle import Vehicle

_ALIASES = {
    "vehicle": ("vehicle_type", "vehicle_model", "preset"),
    "payload_kg": ("load_kg", "cargo_kg"),
    "charge": ("start_charge", "initial_charge", "soc", "start_soc", "state_of_charge"),
}


class TripVehicle(NamedTuple):
    """What a row says. None leaves a value to the command's options, or to the group."""

    vehicle: str | None = None
    payload_kg: float | None = None
    charge: float | None = None

    @property
    def changes(self) -> dict[str, Any]:
        """Keys of a vehicle and of a route's options alike."""
        given = {"payload_kg": self.payload_kg, "charge": self.charge}
        return {key: value for key, value in given.items() if value is not None}


def trip_vehicles(table: Table) -> list[TripVehicle]:
    table = replace(table, aliases={**table.aliases, **_ALIASES})

    def numbers(column: str) -> list[float | None]:
        values = table.numbers(column, math.nan).tolist() if column in table else []
        return [None if math.isnan(value) else value for value in values] or [None] * len(table)

    names = table.texts("vehicle") if "vehicle" in table else [""] * len(table)
    charges = numbers("charge")
    for row, charge in enumerate(charges):
        if charge is not None and not 0 <= charge <= 1:
            raise InputError(
                f"{table.where(row)}: the charge is {charge:g}; give a share from 0 to 1, "
                "or call the column charge_percent"
            )
    vehicles = [None if name.lower() in BLANKS else name for name in names]
    return list(map(TripVehicle, vehicles, numbers("payload_kg"), charges))


def first_rows(rows: Sequence[TripVehicle]) -> dict[TripVehicle, int]:
    """Each distinct one, with the first row that has it."""
    first: dict[TripVehicle, int] = {}
    for row, own in enumerate(rows):
        first.setdefault(own, row)
    return first


def loaded_vehicles(
    table: Table, rows: Sequence[TripVehicle], folder: Path
) -> "dict[str, Vehicle]":
    """Those that the rows name. A load that such a vehicle cannot take is refused with its row."""
    from plant.vehicle import load_vehicle

    vehicles: dict[str, Vehicle] = {}
    for own, row in first_rows(rows).items():
        if own.vehicle:
            with errors_within(table.where(row)):
                if own.vehicle not in vehicles:
                    vehicles[own.vehicle] = load_vehicle(own.vehicle, folder)
                vehicles[own.vehicle].with_values(own.changes, own.vehicle)
    return vehicles
