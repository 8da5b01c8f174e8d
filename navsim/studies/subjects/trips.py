"""A run that plans a table of trips on a map, and may drive them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.errors import InputError, errors_within, warn
from navcore.reuse import reusable
from navsim.episode import Scene
from navsim.maps.map import Query, by_query, have_own_vehicles, split_queries
from navsim.maps.opening import open_map
from navsim.maps.spec import MapLayers, MapSpec
from navsim.studies.declaration import Base
from navsim.studies.outcome import MOST_TRACKS, Outcome, by_grade, spent, track
from navsim.studies.subjects.subject import Subject, totals
from planners.requests.trips import Trip, read_trips
from planners.route import Route

if TYPE_CHECKING:
    from navsim.fleet.solo_drive import Driven

_open_map = reusable(open_map)


class TripsSubject(Subject):
    def __init__(self, base: Base, values: Mapping[str, Any], folder: Path) -> None:
        super().__init__(base, values, folder)
        if base.route.payload_kg is not None and self.sets_payload:
            raise InputError("the payload is set under both 'route' and 'vehicle'; keep one")
        if base.drive:
            from plant.plants import plant_kind

            plant_kind(base.drive)
        path = self.path(self.required("trips"))
        trips = read_trips(path, base.coordinates)
        self._warn_of_replaced(path, trips)
        own = {id(trip.vehicle): trip.vehicle for trip in trips}
        vehicles = {key: self.vehicle(vehicle) for key, vehicle in own.items()}
        if have_own_vehicles(trips):
            trips = [replace(trip, vehicle=vehicles[id(trip.vehicle)]) for trip in trips]
        with errors_within(str(path)):
            query = Query(next(iter(vehicles.values())), base.route)
            self.queries, self.trips = split_queries(query, trips)
        layers = base.model_dump(include=set(MapLayers.model_fields))
        self.map = _open_map(MapSpec.of(self.required("map"), **layers).relative_to(folder))
        for query in {id(query.vehicle): query for query in self.queries}.values():
            self.frame = self.map.router(query).frame  # it refuses options that do not fit

    def _warn_of_replaced(self, path: Path, trips: Sequence[Trip]) -> None:
        given = {
            "vehicle": bool(self.base.vehicle),
            "payload_kg": self.sets_payload or self.base.route.payload_kg is not None,
            "charge": "vehicle.charge" in self.values or self.base.route.charge is not None,
        }
        for name, is_given in given.items():
            if is_given and all(getattr(trip, name) is not None for trip in trips):
                warn(f"{path}: every row has its own {name}, so the study's changes nothing")

    def scene(self) -> Scene:
        return Scene(self.map.terrain, self.map.roads)

    def run(self) -> Outcome:
        """Totals are over the trips that were completed."""
        results = by_query(self._planned, self.queries, self.trips)
        routes, drives = zip(*results, strict=True)
        rows = [self._row(number, *pair) for number, pair in enumerate(results)]
        names = dict.fromkeys(name for row in rows for name in row)
        trips: dict[str, list[Any]] = {name: [row.get(name) for row in rows] for name in names}
        done = np.flatnonzero(trips["completed"]).tolist()
        figures = totals(trips, done)
        figures["time_s"] = math.fsum(rows[n]["time_s"] for n in done)
        figures["climb_m"] = math.fsum(routes[n].climb_m for n in done)
        ledger: Counter[str] = Counter()
        for number in done:
            ledger.update(driven.ledger if (driven := drives[number]) else routes[number].ledger_kj)
        outcome = Outcome(figures=figures, ledger_kj=dict(ledger), trips=trips)
        if done:
            outcome.by_grade = np.sum([_by_grade(routes[n]) for n in done], axis=0).tolist()
        outcome.tracks = [track(r.path["x_m"], r.path["y_m"]) for r in routes[:MOST_TRACKS] if r.ok]
        outcome.place = self.place(self.base.map)
        if self.base.drive:
            figures["planned_energy_kj"] = math.fsum(routes[n].energy_kj for n in done)
            figures["rollovers"] = sum(driven.rollovers for driven in drives if driven)
            if lost := sum("diverged" in driven.reason for driven in drives if driven):
                outcome.status, outcome.reason = "diverged", f"the plant diverged on {lost} trips"
        return outcome

    def _planned(self, query: Query, trips: list[Trip]) -> "list[tuple[Route, Driven | None]]":
        router = self.map.router(query)
        routes = router.routes(trips)
        if not self.base.drive:
            return [(route, None) for route in routes]
        from navsim.fleet.solo_drive import drive_routes

        return list(zip(routes, drive_routes(router, routes, self.base.drive), strict=True))

    def _row(self, number: int, route: Route, driven: "Driven | None") -> dict[str, Any]:
        result = driven or route
        return {
            "name": self.trips[number].name or str(number + 1),
            "completed": driven.arrived if driven else route.ok,
            "reason": result.reason,
            "distance_km": (driven.distance_m if driven else route.length_m) / 1000,
            "energy_kj": result.energy_kj,
            "fuel_l": self.queries[number].vehicle.fuel_l(result.energy_kj),
            "time_s": result.time_s,
            "climb_m": route.climb_m,
            **spent(driven.ledger if driven else route.ledger_kj),
        }


def _by_grade(route: Route) -> np.ndarray:
    return by_grade(*(np.diff(route.path[name]) for name in ("distance_m", "z_m", "energy_kj")))
