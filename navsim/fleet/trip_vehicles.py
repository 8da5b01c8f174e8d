"""The vehicle, payload and charge that the rows of a trips table may each give."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from navcore.errors import InputError, errors_within
from navcore.io.files import PathLike
from navcore.io.table_cells import BLANKS, Table
from navsim.maps.map import Query
from planners.route import Route
from planners.trips import LABEL_COLUMNS, Coordinates, Trip, read_trip_table, trips_in
from plant.vehicle import Vehicle, load_vehicle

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


def read_trips_and_queries(
    path: PathLike, coordinates: Coordinates, query: Query
) -> tuple[list[Trip], list[Query]]:
    """Each trip with its query, which is `query` but for what the row says."""
    table = read_trip_table(path)
    trips, rows = trips_in(table, coordinates), trip_vehicles(table)
    table.warn_of_unused(LABEL_COLUMNS)
    vehicles: dict[str | None, Vehicle] = {None: query.vehicle}
    queries = {}
    for own, row in first_rows(rows).items():
        with errors_within(table.where(row)):
            if own.vehicle and own.vehicle not in vehicles:
                vehicles[own.vehicle] = load_vehicle(own.vehicle, Path(path).parent)
            vehicle = vehicles[own.vehicle]
            vehicle.with_values(own.changes, vehicle.name)  # so that a fault is named with its row
            queries[own] = Query(vehicle, query.options, prepare=query.prepare, **own.changes)
    return trips, [queries[own] for own in rows]


def by_query(
    plan: Callable[[Query, list[Trip]], Sequence[Route]],
    queries: Sequence[Query],
    trips: Sequence[Trip],
) -> list[Route]:
    """A route for each trip, in their order, from one call of `plan` for each distinct query."""
    rows_of: dict[Query, list[int]] = {}
    for row, query in enumerate(queries):
        rows_of.setdefault(query, []).append(row)
    found: dict[int, Route] = {}
    # A map keeps the costs of the latest vehicle and load, so like ones go together.
    for query in sorted(rows_of, key=lambda query: query.costs_key(with_load=True)):
        rows = rows_of[query]
        found.update(zip(rows, plan(query, [trips[row] for row in rows]), strict=True))
    return [found[row] for row in range(len(trips))]
